package filter

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a word as it was written. If it began with a quote it is only ever text.
type token struct {
	text             string
	negated, literal bool
}

// closers has the marks that end each kind of quotation. Editors and chat programs make quotes curly.
var closers = map[rune]string{'"': `"`, '\'': `'`, '“': `“”"`, '”': `“”"`, '‘': `’'`, '’': `’'`}

func split(written string) (tokens []token, _ error) {
	for {
		written = strings.TrimLeftFunc(written, unicode.IsSpace)
		if written == "" {
			return tokens, nil
		}
		w, rest, err := readToken(written)
		if err != nil {
			return nil, err
		}
		tokens, written = append(tokens, w), rest
	}
}

// readToken takes a quote for one only at the start of a word, or of a field's value.
func readToken(written string) (w token, rest string, _ error) {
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
