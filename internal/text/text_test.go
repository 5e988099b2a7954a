package text

import (
	"testing"
	"time"
)

func TestWords(t *testing.T) {
	for got, want := range map[string]string{
		Size(0): "0", Size(999<<20 + 600<<10): "1.0G", Size(740 << 20): "740M", Size(1536): "2K", Size(3 << 40): "3.0T",
		Age(59 * time.Second): "59s", Age(134 * time.Minute): "2h14m", Age(27 * time.Hour): "1d3h", Age(-time.Second): "0s",
		Count(2, "process"): "2 processes", Count(1, "agent"): "1 agent",
		Path("/home/u/x", "/home/u"): "~/x", Path("/home/user", "/home/u"): "/home/user",
		Clean("a\x1b[1m\nb\xff\u202e界"): "a?[1m b??界",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestParseSize(t *testing.T) {
	for written, want := range map[string]int64{"512M": 512 << 20, " 1.5 gb": 3 << 29, "2GiB": 2 << 30, "100B": 100, "0": 0, "-1G": 0, "NaN": 0, "1e30": 0, "G": 0} {
		if got, err := ParseSize(written); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %d, %v", written, got, err)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for written, want := range map[string]time.Duration{"1d": 24 * time.Hour, " 1.5d 30m": 2190 * time.Minute, "90s": 90 * time.Second, "5": 0, "d": 0, "NaNd": 0, "1e9d": 0, "1d2": 0} {
		if got, err := ParseDuration(written); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %v, %v", written, got, err)
		}
	}
}
