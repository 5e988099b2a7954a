package filter

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agtree/agtree/view"
)

// fits ignores case.
func fits(pattern, name string) bool {
	return name != "" && fitsStars(strings.ToLower(pattern), strings.ToLower(name))
}

// fitsStars lets each * of a pattern stand for any text, slashes too. Nothing else in it is special.
func fitsStars(pattern, name string) bool {
	first, pattern, hasStar := strings.Cut(pattern, "*")
	name, fits := strings.CutPrefix(name, first)
	if !hasStar {
		return fits && name == ""
	}
	for fits {
		var piece string
		piece, pattern, hasStar = strings.Cut(pattern, "*")
		if !hasStar {
			return strings.HasSuffix(name, piece)
		}
		_, name, fits = strings.Cut(name, piece)
	}
	return false
}

func (m matcher) holdsText(t term, s *Subject) bool {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return m.isIn(t, strings.ToLower(text)) })
	}
	if t.isPIDOf(s.Process) || has(s.Command) {
		return true
	}
	a := s.Agent
	if m.purpose == Acting && !t.negated { // what is excluded from view is excluded from a stop too
		return s.IsAgent() && t.isPIDOfAgent(a)
	}
	if a != nil && (t.isPIDOfAgent(a) || has(a.Title, a.Project, a.Name)) {
		return true
	}
	return has(s.kind(), s.Cwd, s.Branch) || (s.Thread != "" && has("thread "+s.Thread))
}

func (t term) isPIDOf(p *view.Process) bool {
	return t.value[0] <= '9' && t.value == strconv.Itoa(p.PID)
}

func (t term) isPIDOfAgent(a *view.Agent) bool {
	return t.isPIDOf(a.Core) || slices.ContainsFunc(a.Processes[:a.Launchers], t.isPIDOf)
}

// isIn reports whether some text holds a term's. Where a filter acts, a number is never a part of a longer one.
func (m matcher) isIn(t term, text string) bool {
	switch {
	case m.purpose != Acting:
		return strings.Contains(text, t.value)
	case isNumber(t.value):
		return hasNumber(text, t.value, t.negated)
	case t.negated:
		return strings.Contains(text, t.value)
	}
	return hasWithWholeNumbers(text, t.value)
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// hasNumber reports whether a number is a whole word of a command. To exclude
// is the safe side, so for that it may also stand between marks, as in --port=3000.
func hasNumber(command, number string, toExclude bool) bool {
	endsWord := func(r rune) bool {
		if toExclude {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r)
		}
		return unicode.IsSpace(r) || strings.ContainsRune(`;'"()`, r)
	}
	for w := range strings.FieldsFuncSeq(command, endsWord) {
		if w == number {
			return true
		}
	}
	return false
}

// hasWithWholeNumbers is strings.Contains, but "port 3000" is not in "port 30001".
func hasWithWholeNumbers(text, piece string) bool {
	isDigit := func(s string, i int) bool { return i >= 0 && i < len(s) && s[i] >= '0' && s[i] <= '9' }
	for from := 0; ; from++ {
		at := strings.Index(text[from:], piece)
		if at < 0 {
			return false
		}
		from += at
		cutsBefore := isDigit(piece, 0) && isDigit(text, from-1)
		cutsAfter := isDigit(piece, len(piece)-1) && isDigit(text, from+len(piece))
		if !cutsBefore && !cutsAfter {
			return true
		}
	}
}
