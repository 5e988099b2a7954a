// Package filter is the one language for picking processes: in the console, in
// --where, and in a rule's when. It works on views, so on any machine's.
//
// Its one rule: what is shown may be generous, but what is acted on is only what the words say.
package filter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// Filter is some words, all of which must match. The zero value matches everything.
type Filter struct{ terms []term }

// term is one word as a filter has it.
type term struct {
	*word
	negated bool
	// value is the text, the port, or what follows a field's colon. A field parses that into number or folder.
	value  string
	number float64
	folder folder
}

// Parse reads a filter. A relative dir: is taken from the working directory.
func Parse(written string) (Filter, error) {
	tokens, err := split(written)
	if err != nil {
		return Filter{}, err
	}
	var f Filter
	for _, w := range tokens {
		t, err := parseTerm(w)
		if err != nil {
			return Filter{}, err
		}
		f.terms = append(f.terms, t)
	}
	return f, nil
}

func parseTerm(written token) (term, error) {
	t := term{word: plainText, value: strings.ToLower(written.text), negated: written.negated}
	field, value, hasField := strings.Cut(written.text, ":")
	switch {
	case strings.TrimSpace(written.text) == "":
		return t, errors.New("a word is empty; ! goes right before the word that it negates")
	case written.literal && (strings.HasPrefix(written.text, "dir:/") || strings.HasPrefix(written.text, "dir:~")):
		return t, fmt.Errorf("in quotes, %q is only text; for a folder, write dir:%q", written.text, value)
	case written.literal:
	case !hasField:
		t.word = cmp.Or(wordTyped(written.text), plainText)
	case field == "" || strings.EqualFold(field, "localhost"):
		if number, err := strconv.ParseUint(value, 10, 16); err != nil || number == 0 {
			return t, fmt.Errorf("%q is not a port; ports run from :1 to :65535", written.text)
		}
		t.word, t.value = port, value
	default:
		err := t.setField(strings.ToLower(field)+":", value)
		return t, err
	}
	return t, nil
}

func (t *term) setField(field, value string) error {
	t.word, t.value = wordTyped(field), value
	if t.word == nil {
		fields := slices.DeleteFunc(Words(), func(w string) bool { return !strings.HasSuffix(w, ":") })
		return fmt.Errorf("there is no field %q; use %s, or put text with a colon in quotes", field, strings.Join(fields, " "))
	}
	if value == "" {
		return fmt.Errorf("%s needs a value right after it", field)
	}
	if err := t.parse(t); err != nil {
		return fmt.Errorf("%s %w", field, err)
	}
	if t.name == is { // a kind of problem that is a word by itself means just that word
		t.word = cmp.Or(wordTyped(t.value), t.word)
	}
	return nil
}

func (t *term) parseFolder() (err error) {
	t.folder, err = parseFolder(t.value)
	return err
}

func parseSeconds(written string) (float64, error) {
	d, err := text.ParseDuration(written)
	return d.Seconds(), err
}

func parseBytes(written string) (float64, error) {
	size, err := text.ParseSize(written)
	return float64(size), err
}

func parsePercent(written string) (float64, error) {
	percent, err := strconv.ParseFloat(strings.TrimSuffix(written, "%"), 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a percentage of one core", written)
	}
	return percent, nil
}

// IsEmpty reports whether it has no word.
func (f Filter) IsEmpty() bool { return len(f.terms) == 0 }

// Names reports whether it has one of these words or fields, and does not negate that.
func (f Filter) Names(names ...string) bool {
	return f.has(func(t term) bool { return slices.Contains(names, t.name) })
}

// has reports whether any term that is not negated passes a test.
func (f Filter) has(test func(term) bool) bool {
	return slices.ContainsFunc(f.terms, func(t term) bool { return !t.negated && test(t) })
}

func (f Filter) hasRole(r role) bool { return f.has(func(t term) bool { return t.role == r }) }

func (f Filter) hasWord(w *word) bool { return f.has(func(t term) bool { return t.word == w }) }

// NamesAgents reports whether it has an agent word, without which it acts on no running agent.
func (f Filter) NamesAgents() bool { return f.hasRole(picksAgents) }

// NeedsLoad reports whether it asks about CPU, which a single look must take time to measure.
func (f Filter) NeedsLoad() bool { return f.asks(cpu) }

// NeedsMemory reports whether it asks about memory, which is slow to read.
func (f Filter) NeedsMemory() bool { return f.asks(mem) }

func (f Filter) asks(name string) bool {
	return slices.ContainsFunc(f.terms, func(t term) bool { return t.name == name })
}

// DependsOnCaller reports whether it means something else for another caller, or in another folder.
func (f Filter) DependsOnCaller() bool {
	return slices.ContainsFunc(f.terms, func(t term) bool { return t.name == mine || t.folder.isRelative })
}

// Check says why it cannot be used on a listing, if it cannot.
func (f Filter) Check(l *view.Listing) error {
	if l.Asker.Agent == (view.ID{}) && f.asks(mine) {
		return view.Refuse("nothing is mine: %s", l.Asker.NoAgent)
	}
	for _, t := range f.terms {
		if err := t.folder.check(l); err != nil {
			return err
		}
	}
	return nil
}
