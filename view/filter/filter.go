// Package filter is the one language for picking processes: in the console, in
// --where, and in a rule's when. It works on views, so on any machine's.
//
// Its one rule: what is shown may be generous, but what is acted on is only what the words say.
package filter

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// Filter is some words, all of which must match. The zero value matches everything.
type Filter struct{ terms []term }

type term struct {
	// field is the word itself for a state or an agent word, "port" for a port, and "" for text.
	field, value string
	number       float64
	negated      bool
	// folder is set for dir:.
	folder folder
}

const portField, mine = "port", "mine"

var (
	states     = strings.Fields("live settled unknown service zombie leftover suspect spared paused in-use detached kept")
	agentWords = strings.Fields("agent abandoned busy waiting idle")
	// named are the fields that take a name, and measured those that take a least value.
	named    = strings.Fields("kind user dir branch host")
	measured = strings.Fields("older quiet mem cpu")
)

// Words lists every word and field, for completion.
func Words() []string {
	words := slices.Concat(states, agentWords, []string{mine})
	for _, field := range slices.Concat(named, measured) {
		words = append(words, field+":")
	}
	return words
}

// Parse reads a filter. A relative dir: is taken from the working directory.
func Parse(written string) (Filter, error) {
	words, err := split(written)
	if err != nil {
		return Filter{}, err
	}
	var f Filter
	for _, w := range words {
		t, err := parseTerm(w)
		if err != nil {
			return Filter{}, err
		}
		f.terms = append(f.terms, t)
	}
	return f, nil
}

func parseTerm(w word) (t term, err error) {
	lower := strings.ToLower(w.text)
	field, value, hasField := strings.Cut(w.text, ":")
	switch t = (term{value: lower, negated: w.negated}); {
	case strings.TrimSpace(w.text) == "":
		return t, errors.New("a word is empty; ! goes right before the word that it negates")
	case w.literal && (strings.HasPrefix(w.text, "dir:/") || strings.HasPrefix(w.text, "dir:~")):
		return t, fmt.Errorf("in quotes, %q is only text; for a folder, write dir:%q", w.text, value)
	case w.literal:
	case slices.Contains(states, lower) || slices.Contains(agentWords, lower) || lower == mine:
		t.field = lower
	case hasField && (field == "" || strings.EqualFold(field, "localhost")):
		if port, err := strconv.ParseUint(value, 10, 16); err != nil || port == 0 {
			return t, fmt.Errorf("%q is not a port; ports run from :1 to :65535", w.text)
		}
		t.field, t.value = portField, value
	case hasField:
		t.field = strings.ToLower(field)
		err = t.setValue(value)
	}
	return t, err
}

func (t *term) setValue(value string) (err error) {
	switch t.value = value; {
	case !slices.Contains(named, t.field) && !slices.Contains(measured, t.field):
		return fmt.Errorf("there is no field %q; use %s:, or put text with a colon in quotes", t.field+":", strings.Join(slices.Concat(named, measured), ": "))
	case value == "":
		return fmt.Errorf("%s: needs a value right after it", t.field)
	}
	switch t.field {
	case "dir":
		t.folder, err = parseFolder(value)
	case "older", "quiet":
		var d time.Duration
		d, err = text.ParseDuration(value)
		t.number = d.Seconds()
	case "mem":
		var size int64
		size, err = text.ParseSize(value)
		t.number = float64(size)
	case "cpu":
		if t.number, err = strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64); err != nil {
			err = fmt.Errorf("%q is not a percentage of one core", value)
		}
	}
	if err == nil && !(t.number >= 0) {
		err = fmt.Errorf("%q is below zero", value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.field, err)
	}
	return nil
}

// IsEmpty reports whether it has no word.
func (f Filter) IsEmpty() bool { return len(f.terms) == 0 }

// Names reports whether it has one of these words or fields, and does not negate that.
func (f Filter) Names(fields ...string) bool {
	return slices.ContainsFunc(f.terms, func(t term) bool { return !t.negated && slices.Contains(fields, t.field) })
}

// NamesAgents reports whether it has an agent word, without which it acts on no running agent.
func (f Filter) NamesAgents() bool { return f.Names(agentWords...) }

// NeedsLoad reports whether it asks about CPU, which a single look must take time to measure.
func (f Filter) NeedsLoad() bool { return f.asks("cpu") }

// NeedsMemory reports whether it asks about memory, which is slow to read.
func (f Filter) NeedsMemory() bool { return f.asks("mem") }

func (f Filter) asks(field string) bool {
	return slices.ContainsFunc(f.terms, func(t term) bool { return t.field == field })
}

// DependsOnCaller reports whether it means something else for another caller, or in another folder.
func (f Filter) DependsOnCaller() bool {
	return slices.ContainsFunc(f.terms, func(t term) bool { return t.field == mine || t.folder.isRelative })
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
