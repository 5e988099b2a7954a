package filter

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// word is one as it was written. If it began with a quote it is only ever text.
type word struct {
	text             string
	negated, literal bool
}

// closers has the marks that end each kind of quotation. Editors and chat programs make quotes curly.
var closers = map[rune]string{'"': `"`, '\'': `'`, '“': `“”"`, '”': `“”"`, '‘': `’'`, '’': `’'`}

func split(written string) (words []word, _ error) {
	for {
		written = strings.TrimLeftFunc(written, unicode.IsSpace)
		if written == "" {
			return words, nil
		}
		w, rest, err := readWord(written)
		if err != nil {
			return nil, err
		}
		words, written = append(words, w), rest
	}
}

// readWord takes a quote for one only at the start of a word, or of a field's value.
func readWord(written string) (w word, rest string, _ error) {
	rest, w.negated = strings.CutPrefix(written, "!")
	var text strings.Builder
	for rest != "" {
		r, size := utf8.DecodeRuneInString(rest)
		if unicode.IsSpace(r) {
			break
		}
		mayOpen := text.Len() == 0 || strings.HasSuffix(text.String(), ":")
		if closers[r] == "" || !mayOpen {
			text.WriteString(rest[:size])
			rest = rest[size:]
			continue
		}
		quoted, after, isClosed := cutQuotation(rest[size:], r)
		if !isClosed {
			return w, "", fmt.Errorf("a %c is not closed", r)
		}
		w.literal = w.literal || text.Len() == 0
		text.WriteString(quoted)
		rest = after
	}
	w.text = text.String()
	return w, rest, nil
}

func cutQuotation(text string, opener rune) (quoted, rest string, isClosed bool) {
	for i, r := range text {
		if !strings.ContainsRune(closers[opener], r) {
			continue
		}
		rest = text[i+utf8.RuneLen(r):]
		next, _ := utf8.DecodeRuneInString(rest)
		if isApostrophe := r == '’' && unicode.IsLetter(next); !isApostrophe {
			return text[:i], rest, true
		}
	}
	return "", "", false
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
