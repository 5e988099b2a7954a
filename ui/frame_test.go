package ui

import "testing"

func BenchmarkFrame(b *testing.B) {
	o := usual(160, 50)
	for range 600 {
		o.look()
	}
	b.ReportAllocs()
	for b.Loop() {
		o.screen()
	}
}
