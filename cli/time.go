package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
)

// parseTime reads the value of a flag.
func parseTime(flag, written string, now time.Time) (time.Time, error) {
	written = strings.TrimSpace(written)
	if at, err := time.Parse(time.RFC3339, strings.Replace(written, " ", "T", 1)); err == nil {
		return at, nil
	}
	if seconds, err := strconv.ParseFloat(written, 64); err == nil && seconds >= 0 {
		return time.UnixMicro(int64(seconds * 1e6)), checkUnixSeconds(flag, written, seconds, now)
	}
	if ago, err := text.ParseDuration(strings.TrimPrefix(strings.TrimSuffix(written, "ago"), "-")); err == nil {
		return now.Add(-ago.Abs()), nil
	}
	return now, fmt.Errorf("--%s %q is not a time; write 2026-01-02T15:04:05Z with its zone, Unix seconds, or a duration ago such as 5m", flag, written)
}

// checkUnixSeconds refuses the numbers that were surely meant as something else.
func checkUnixSeconds(flag, written string, seconds float64, now time.Time) error {
	const digits, tooLate = "20060102150405", 1e11 // as seconds, the year 5138
	if n := len(written); n >= len("20060102") && n <= len(digits) && n%2 == 0 {
		date, err := time.ParseInLocation(digits[:n], written, time.Local)
		if err == nil && date.Sub(now).Abs() < time.Unix(int64(min(seconds, tooLate)), 0).Sub(now).Abs() {
			return fmt.Errorf("--%s %s looks like a date, but a bare number is Unix seconds; write %s", flag, written, date.Format(time.RFC3339))
		}
	}
	if seconds >= tooLate {
		return fmt.Errorf("--%s %s is too large for Unix seconds; is it in milliseconds?", flag, written)
	}
	return nil
}
