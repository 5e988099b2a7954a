package kills

import (
	"regexp"
	"strings"
)

// dialect says how a program reads a pattern. The zero value is a POSIX extended expression that may match anywhere.
type dialect struct {
	isBasic, isFixed bool
	isWhole, isWord  bool
	ignoresCase      bool
}

// compile returns nil for a pattern that is broken, or that Go would read in another way than the C library.
func compile(pattern string, d dialect) *regexp.Regexp {
	const longest = 1024
	if len(pattern) > longest {
		return nil
	}
	translated, isSound := regexp.QuoteMeta(pattern), true
	if !d.isFixed {
		translated, isSound = translate(pattern, d.isBasic)
	}
	switch {
	case !isSound:
		return nil
	case d.isWhole:
		translated = "^(" + translated + ")$"
	case d.isWord:
		translated = `(^|\W)(` + translated + `)(\W|$)`
	}
	if d.ignoresCase {
		translated = "(?i)" + translated
	}
	compiled, _ := regexp.Compile(translated)
	return compiled
}

// operatorsIfExtended stand for themselves in a basic expression, where a backslash makes them operators.
const operatorsIfExtended = "|+?(){}"

func translate(pattern string, isBasic bool) (_ string, isSound bool) {
	var out strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i : i+1]; {
		case c == "[":
			end := endOfBracket(pattern, i)
			if end < 0 {
				return "", false
			}
			out.WriteString(strings.ReplaceAll(pattern[i:end+1], `\`, `\\`))
			i = end
		case c == `\` && i+1 < len(pattern):
			i++
			escape, isSound := translateEscape(pattern[i:i+1], isBasic)
			if !isSound {
				return "", false
			}
			out.WriteString(escape)
		case isBasic && strings.Contains(operatorsIfExtended, c):
			out.WriteString(`\` + c)
		case strings.HasPrefix(pattern[i:], "(?"):
			return "", false
		default:
			out.WriteString(c)
		}
	}
	return out.String(), true
}

// translateEscape is given what follows a backslash.
func translateEscape(c string, isBasic bool) (_ string, isSound bool) {
	switch {
	case strings.ContainsAny(c, "wWsSbB"):
		return `\` + c, true
	case c == "<" || c == ">":
		return `\b`, true
	case strings.ContainsAny(c, "123456789`'"):
		return "", false
	case isBasic && strings.Contains(operatorsIfExtended, c):
		return c, true
	}
	return regexp.QuoteMeta(c), true
}

// endOfBracket returns the place of the ] that ends a list such as [^]a[:digit:]], or -1.
func endOfBracket(pattern string, start int) int {
	i := start + 1
	if strings.HasPrefix(pattern[i:], "^") {
		i++
	}
	if strings.HasPrefix(pattern[i:], "]") {
		i++
	}
	for ; i < len(pattern); i++ {
		if pattern[i] == ']' {
			return i
		}
		if length := strings.Index(pattern[i:], ":]"); strings.HasPrefix(pattern[i:], "[:") && length > 0 {
			i += length + 1
		}
	}
	return -1
}
