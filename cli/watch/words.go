package watch

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// Line is an event as one line of JSON.
func Line(e view.Event) []byte {
	line, _ := text.JSON(e, "", "")
	return append(line, '\n')
}

// Sentence is an event as one line for a person. It has no command line, since a journal keeps it.
func Sentence(e view.Event) []byte {
	words := Subject(e)
	if e.Rule != nil {
		words = e.Rule.Name + ": " + ruleWords(e)
	}
	return []byte(text.Clean(fmt.Sprintf("%s  %-13s  %s", e.Time.Local().Format(time.DateTime), e.Kind, words)) + "\n")
}

// ruleWords says what a rule does to what, and why.
func ruleWords(e view.Event) string {
	words := text.Join(": ", Subject(e), e.Rule.Reason)
	if e.Kind == view.RuleLeftAlone {
		return words
	}
	verb := e.Rule.Do
	if e.Rule.DryRun {
		verb = "would " + verb
	}
	return text.Join("; it failed: ", verb+": "+words, e.Rule.Error)
}

// Subject says what an event is about, such as "claude 45 in ~/shop (main): waiting for you, live, 1.3G".
func Subject(e view.Event) string {
	place := func(cwd, branch string) string {
		if branch != "" {
			branch = "(" + branch + ")"
		}
		return text.Join(" ", text.Path(cwd, os.Getenv("HOME")), branch)
	}
	var programs []string
	for i := 0; e.Rule != nil && i < len(e.Rule.Processes); i++ {
		if p := e.Rule.Processes[i]; e.Agent == nil || p.ID != e.Agent.ID {
			programs = append(programs, p.Label())
		}
	}
	if e.Problem != nil && !e.Problem.IsAgentsOwn() {
		programs = []string{"pid " + strconv.Itoa(e.Problem.TopRows()[0].PID)}
	}
	switch a, g := e.Agent, e.Leftover; {
	case a != nil:
		who := text.Join(" in ", text.Join(" of ", text.Some(programs), a.Title+" "+strconv.Itoa(a.PID)), place(a.Cwd, a.Branch))
		if e.Kind == view.AgentExited {
			return who
		}
		state := text.Join(", ", a.Status, a.AbandonedWhy, string(a.Verdict), view.Size(a.TotalMemory, a.MemEstimated))
		return who + ": " + cmp.Or(problemsIn(e), state)
	case g != nil:
		what := cmp.Or(text.Some(programs), view.CountWith(len(g.Processes), len(g.Containers))+", "+view.Size(g.TotalMemory, g.MemEstimated)+",")
		who := text.Join(" in ", what+" left by "+g.Title, place(cmp.Or(g.Cwd, g.Rows()[0].Cwd), g.Branch))
		return text.Join(": ", who, problemsIn(e))
	case e.Stop != nil:
		return e.Stop.Cause + ": " + e.Stop.Summary()
	}
	return ""
}

// problemsIn names those that an event is about, or returns "".
func problemsIn(e view.Event) string {
	var problems []*view.Problem
	if e.Problem != nil {
		problems = append(problems, e.Problem)
	}
	if e.Rule != nil {
		problems = append(problems, e.Rule.Problems...)
	}
	var words []string
	for _, tag := range view.ProblemTags(problems) {
		words = append(words, tag.Long)
	}
	return strings.Join(words, ", ")
}
