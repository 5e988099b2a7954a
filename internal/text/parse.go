package text

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// ErrNoUnit is wrapped by the error for a bare number.
var ErrNoUnit = errors.New("has no unit")

// ParseSize reads a size such as 512M, 1.5G or 2GiB. Units are powers of 1024.
// A bare number is returned as bytes, with ErrNoUnit.
func ParseSize(s string) (int64, error) {
	written := strings.ToUpper(strings.TrimSpace(s))
	digits, scale := strings.TrimSuffix(strings.TrimSuffix(written, "B"), "I"), 1.0
	if digits != "" {
		if i := strings.IndexByte("KMGT", digits[len(digits)-1]); i >= 0 {
			digits, scale = digits[:len(digits)-1], math.Pow(1024, float64(i+1))
		}
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	switch bytes := n * scale; {
	case err != nil || !(bytes >= 1 && bytes < 1<<62):
		return 0, fmt.Errorf("%q is not a size; write it like 512M or 4G", s)
	case digits == written:
		return int64(bytes), fmt.Errorf("%s %w; write it like 512M or 4G, or %[1]sB for bytes", written, ErrNoUnit)
	default:
		return int64(bytes), nil
	}
}

// ParseDuration reads a duration such as 90s, "1h 30m" or 1d. A day is 24 hours.
func ParseDuration(s string) (time.Duration, error) {
	const day, longest = 24 * time.Hour, 36500
	written := strings.ReplaceAll(strings.TrimSpace(s), " ", "")
	if d, err := time.ParseDuration(written); err == nil {
		return d, nil
	}
	if strings.Trim(written, "0123456789.") == "" && written != "" {
		return 0, fmt.Errorf("%s %w; write %[1]ss for seconds, or %[1]sm for minutes", written, ErrNoUnit)
	}
	if digits, rest, found := strings.Cut(written, "d"); found && !strings.ContainsAny(written, "+-") {
		days, daysErr := strconv.ParseFloat(digits, 64)
		if part, err := time.ParseDuration(cmp.Or(rest, "0")); err == nil && daysErr == nil && days <= longest && part <= longest*day {
			return time.Duration(days*float64(day)) + part, nil
		}
	}
	return 0, fmt.Errorf("%q is not a duration; write it like 500ms, 90s, 5m, 2h or 1d", s)
}

// Pattern compiles a regular expression on its first use. At a package's start that would cost every command and hook.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
