// Package text turns values into the words that agtree prints.
//
// Its one rule: text from a process is hostile, and passes through Clean
// before it reaches a terminal.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Clean makes a string safe for one line of a terminal. Line breaks and tabs
// become spaces; other controls, direction overrides and bad UTF-8 become "?".
func Clean(s string) string {
	if isPlain(s) {
		return s
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r < 0x7f:
			return r
		case r == '\n' || r == '\t' || r == '\r':
			return ' '
		case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
			return '?'
		case unicode.In(r, unicode.Variation_Selector, unicode.Regional_Indicator) || (r >= 0x1f3fb && r <= 0x1f3ff):
			return -1 // parts of emoji, on whose width terminals disagree
		}
		return r
	}, s)
}

func isPlain(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// Quoted makes a string safe for a model to read: on one line, bounded, and in quotes that it cannot end.
func Quoted(s string, most int) string {
	if len(s) > most {
		s = strings.ToValidUTF8(s[:most], "") + "..."
	}
	return strconv.Quote(Clean(s))
}

// Size writes a number of bytes in at most five cells, such as 740M or 1.3G.
func Size(bytes int64) string {
	value := float64(bytes) / 1024
	for _, unit := range "KMG" {
		switch {
		case bytes == 0:
			return "0"
		case value < 9.95 && unit != 'K':
			return strconv.FormatFloat(value, 'f', 1, 64) + string(unit)
		case value < 999.5:
			return strconv.FormatFloat(value, 'f', 0, 64) + string(unit)
		}
		value /= 1024
	}
	return strconv.FormatFloat(value, 'f', 1, 64) + "T"
}

// Percent writes a load, in cores, as a percentage in at most five cells.
func Percent(load float32) string {
	if load >= 9.995 {
		return strconv.FormatFloat(100*float64(load), 'f', 0, 32)
	}
	return strconv.FormatFloat(100*float64(load), 'f', 1, 32)
}

// WithoutVendorPaths shortens each path into a folder of dependencies to the part below that.
func WithoutVendorPaths(command string) string {
	words := strings.Split(command, " ")
	for i, word := range words {
		for _, folder := range []string{"/node_modules/.bin/", "/node_modules/", "/site-packages/", "/vendor/"} {
			if start, at := strings.IndexByte(word, '/'), strings.LastIndex(word, folder); at > 0 {
				word = word[:strings.LastIndexByte(word[:start], '=')+1] + word[at+len(folder):]
			}
		}
		words[i] = word
	}
	return strings.Join(words, " ")
}

// Levels returns the glyphs of a curve, lowest first.
func Levels(ascii bool) []string {
	if ascii {
		return strings.Split("_.-=+*#@", "")
	}
	return strings.Split("▁▂▃▄▅▆▇█", "")
}

// Curve draws shares, of which 1 takes the highest level. A negative one is a gap.
func Curve(shares []float32, levels []string) string {
	var curve strings.Builder
	for _, share := range shares {
		if share < 0 {
			curve.WriteByte(' ')
		} else {
			curve.WriteString(levels[min(int(min(share, 1)*float32(len(levels))), len(levels)-1)])
		}
	}
	return curve.String()
}

// Age writes a duration in at most six cells, such as 41s or 2h14m.
func Age(d time.Duration) string {
	s := int64(max(d, 0) / time.Second)
	switch {
	case s < 60:
		return strconv.FormatInt(s, 10) + "s"
	case s < 3600:
		return strconv.FormatInt(s/60, 10) + "m"
	case s < 86400:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	case s < 100*86400:
		return fmt.Sprintf("%dd%dh", s/86400, s/3600%24)
	}
	return fmt.Sprintf("%dd", s/86400)
}

// Count writes a number with its noun, such as "1 process" or "2 processes".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Ports writes ports as ":3000 :3001".
func Ports(ports []int) string {
	words := make([]string, len(ports))
	for i, port := range ports {
		words[i] = ":" + strconv.Itoa(port)
	}
	return strings.Join(words, " ")
}

// Path writes a path with ~ for the home directory.
func Path(path, home string) string {
	if rest, ok := strings.CutPrefix(path, home); ok && len(home) > 1 && (rest == "" || rest[0] == '/') {
		return "~" + rest
	}
	return path
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const named = 3
	if len(names) <= named {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:named], ", "), len(names)-named)
}

// ShellWord quotes a word for a shell, if it needs that.
func ShellWord(word string) string {
	if word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
