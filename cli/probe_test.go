package cli

import (
	"testing"
	"time"
)

func TestSince(t *testing.T) {
	now := time.Unix(1000, 0)
	for written, want := range map[string]int64{
		"1970-01-01T01:00:07+01:00": 7000, "1970-01-01 00:00:07.5Z": 7500, "12.25": 12250, "5m": 700_000, "5m ago": 700_000, "-5m": 700_000,
	} {
		if got, err := parseTime("since", written, now); err != nil || got.UnixMilli() != want {
			t.Errorf("%q: got %v, %v", written, got, err)
		}
	}
	for _, written := range []string{"", "noon", "1798174590205", "NaN", "Inf", "1970-01-01T00:00:07"} {
		if got, err := parseTime("since", written, now); err == nil {
			t.Errorf("%q gave %v", written, got)
		}
	}
}
