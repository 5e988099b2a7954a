package filter

import (
	"fmt"
	"strings"

	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/problems"
)

// word is one entry of the language.
type word struct {
	// name is what is typed. A field's is followed by a colon and a value.
	name string
	// example is such a value, for the help.
	example string
	help    string
	role    role
	// parse is set for a field. It fills in the term, which has its value as it was written.
	parse func(*term) error
	holds func(matcher, term, *Subject) bool
}

// role is what a word does to the rest of its filter.
type role uint8

const (
	// describes narrows agents and processes alike.
	describes role = iota
	// picksMembers looks among an agent's members, even beside a word that picksAgents.
	picksMembers
	// picksAgents lets a filter take running agents, each with its whole tree.
	picksAgents
	// measures asks for a least value. Negated, it excludes nothing from a tree that is taken.
	measures
)

type subjectTest = func(*Subject) bool

// words is the whole language, but for text and ports. Parsing, matching, completion and help all go by it.
var words = []*word{
	state("live", describes, "started in this turn, or an agent with such work", isJudged(view.Live)),
	state("settled", describes, "from an earlier turn, or an agent with only that", isJudged(view.Settled)),
	state("unknown", describes, "an agent whose verdict cannot be told", isJudged(view.Unknown)),
	state("leftover", describes, "its agent has gone", isMarked(view.MarkLeftover)),
	state(service, picksMembers, "an agent's MCP or language server", isMarked(view.MarkService)),
	state("zombie", picksMembers, "it has exited, and is not yet reaped", isMarked(view.MarkZombie)),
	state(suspect, picksMembers, "it may be the agent's, or your own", func(s *Subject) bool { return s.Suspect() }),
	state(spared, picksMembers, "a shared program, or inside one", func(s *Subject) bool { return s.Spared }),
	state("paused", picksMembers, "it is paused", func(s *Subject) bool { return s.Paused }),
	state("in-use", picksMembers, "it has a client outside its agent's tree", func(s *Subject) bool { return len(s.InUseBy) > 0 }),
	state("detached", picksMembers, "it has left its parent", func(s *Subject) bool { return s.Detached }),
	state(kept, picksMembers, "you have kept it", func(s *Subject) bool { return s.Kept }),

	state(agent, picksAgents, "any agent, with its whole tree", func(s *Subject) bool { return s.Agent != nil }),
	state("abandoned", picksAgents, "an agent that nobody attends to", func(s *Subject) bool {
		return s.Agent != nil && s.Agent.Abandoned
	}),
	state("busy", picksAgents, "an agent that is at work", says(view.Busy)),
	state("waiting", picksAgents, "an agent that waits for you", says(view.Waiting)),
	state("idle", picksAgents, "an agent whose turn has ended", says(view.Idle)),
	{name: mine, help: "the work of the agent that asks", holds: matcher.isMine},

	{
		name: is, example: anyProblem, help: "it has any problem, or one of these:", role: picksMembers,
		parse: (*term).parseProblem, holds: matcher.hasProblem,
	},

	named("kind", "claude", "of this kind of agent", matcher.isOfKind),
	named(user, "bob", "this user's", func(_ matcher, t term, s *Subject) bool { return t.value == "*" || fits(t.value, s.User) }),
	{name: "dir", example: ".", help: "its agent works in this folder, or below", parse: (*term).parseFolder, holds: matcher.isInFolder},
	named("branch", "main", "its agent is on this branch", func(_ matcher, t term, s *Subject) bool { return fits(t.value, s.Branch) }),
	named("host", "dev", "on this host", matcher.isOnHost),

	atLeast("older", "2h", "at least this old", parseSeconds, ageOf),
	atLeast(quiet, "30m", "quiet for at least this long", parseSeconds, quietTimeOf),
	atLeast(mem, "2G", "at least this much memory", parseBytes, memoryOf),
	atLeast(cpu, "90", "at least this percentage of a core", parsePercent, percentOf),
}

// The words that decide more than a match.
const (
	service, suspect, spared, kept = "service", "suspect", "spared", "kept"
	mine, user, quiet, mem, cpu    = "mine", "user", "quiet", "mem", "cpu"
	agent, is                      = "agent", "is"
)

// plainText and port are the words that have no name to type.
var (
	plainText = &word{role: picksMembers, holds: matcher.holdsText}
	port      = &word{role: picksMembers, holds: matcher.hasPort}
)

func state(name string, role role, help string, test subjectTest) *word {
	return &word{name: name, role: role, help: help, holds: func(_ matcher, _ term, s *Subject) bool { return test(s) }}
}

// named makes a field that takes a name, or a pattern with stars.
func named(name, example, help string, holds func(matcher, term, *Subject) bool) *word {
	return &word{name: name, example: example, help: help, parse: func(*term) error { return nil }, holds: holds}
}

func atLeast(name, example, help string, parse func(string) (float64, error), of func(*view.Listing, *Subject) float64) *word {
	return &word{
		name: name, example: example, help: help, role: measures,
		parse: func(t *term) (err error) {
			t.number, err = parse(t.value)
			if err == nil && !(t.number >= 0) {
				return fmt.Errorf("%q is below zero", t.value)
			}
			return err
		},
		holds: func(m matcher, t term, s *Subject) bool { return of(m.listing, s) >= t.number },
	}
}

// typed returns the word up to its value.
func (w *word) typed() string {
	if w.parse != nil {
		return w.name + ":"
	}
	return w.name
}

// wordTyped returns nil for anything that is no word of the language.
func wordTyped(typed string) *word {
	for _, w := range words {
		if w.typed() == strings.ToLower(typed) {
			return w
		}
	}
	return nil
}

// Words lists every word and field, for completion.
func Words() (all []string) {
	for _, w := range words {
		all = append(all, w.typed())
	}
	return all
}

// Help has a line for each word.
func Help() string {
	lines := []string{
		fmt.Sprintf("  %-13s%s", "text, a pid", "in its command"), fmt.Sprintf("  %-13s%s", ":3000", "it listens on this port"),
	}
	for _, w := range words {
		lines = append(lines, fmt.Sprintf("  %-13s%s", w.typed()+w.example, w.help))
		if w.name != is {
			continue
		}
		for _, kind := range problems.Kinds {
			lines = append(lines, fmt.Sprintf("  %-13s%s", w.typed()+kind.Name, kind.Help))
		}
	}
	return strings.Join(lines, "\n")
}
