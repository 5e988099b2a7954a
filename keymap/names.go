package keymap

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	modifiers = []string{"ctrl", "alt", "shift"}
	named     = strings.Fields("up down left right pgup pgdown home end tab enter esc space backspace delete insert")
	synonyms  = map[string]string{"escape": "esc", "return": "enter", "pageup": "pgup", "pagedown": "pgdown", "del": "delete"}
)

// canonical turns a key as people write it, such as "Ctrl-K", into the name that Bubble Tea reports.
func canonical(written string) (string, bool) {
	if written == " " {
		return "space", true
	}
	rest, held := strings.TrimSpace(written), map[string]bool{}
	for {
		i := strings.IndexAny(rest, "+-")
		if i <= 0 || !slices.Contains(modifiers, strings.ToLower(rest[:i])) {
			break
		}
		held[strings.ToLower(rest[:i])], rest = true, rest[i+1:]
	}

	lower := strings.ToLower(rest)
	number, err := strconv.Atoi(strings.TrimPrefix(lower, "f"))
	switch r, size := utf8.DecodeRuneInString(rest); {
	case size > 0 && size == len(rest) && unicode.IsGraphic(r):
		if held["ctrl"] {
			rest = lower
		} else if held["shift"] && len(held) == 1 && unicode.IsLetter(r) {
			return strings.ToUpper(rest), true
		}
	case slices.Contains(named, cmp.Or(synonyms[lower], lower)):
		rest = cmp.Or(synonyms[lower], lower)
	case err == nil && number >= 1 && number <= 24 && lower == "f"+strconv.Itoa(number):
		rest = lower
	default:
		return "", false
	}
	for _, modifier := range slices.Backward(modifiers) {
		if held[modifier] {
			rest = modifier + "+" + rest
		}
	}
	return rest, true
}
