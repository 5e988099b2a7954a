package proctable

import "testing"

func TestAFootprintIncludesSwap(t *testing.T) {
	const rollup = "00400000-7ffd0000 ---p 00000000 00:00 0 [rollup]\nRss: 900 kB\nPss: 4 kB\nPss_Anon: 2 kB\nPrivate_Dirty: 3 kB\nAnonymous: 800 kB\nSwap: 5000 kB\nSwapPss: 1020 kB\n"
	if size, ok := parseRollup([]byte(rollup)); !ok || size != (Footprint{Share: 1024 << 10, Whole: 5802 << 10, Own: 3 << 10}) {
		t.Errorf("got %d, %t", size, ok)
	}
	if _, ok := parseRollup(nil); ok {
		t.Error("an empty file has a size")
	}
}
