package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// importance decides what is shown when not all fits.
type importance uint8

const (
	routine importance = iota
	// outline is what gives a story its shape: prompts, servers, and a plain ending.
	outline
	failure
	// trouble is what somebody would have liked to hear of at the time.
	trouble
	death
)

// longWait is how long a wait for the user lasts before it is trouble.
const longWait = time.Minute

// alike is one or more events that can be told in one line, oldest first.
type alike []*view.HistoryEvent

// entriesOf has one entry for each event or, if it sums up, for each group of those that are alike.
func entriesOf(s *view.Span, sumsUp bool, clock func(time.Time) string) (entries []Entry) {
	type likeness struct {
		kind                    view.HistoryKind
		action                  view.Action
		program, problem, cause string
	}
	var groups []alike
	placeOf := map[likeness]int{}
	wasStopped := slices.ContainsFunc(s.Events, func(e *view.HistoryEvent) bool { return e.Ending == view.EndedByStop })
	for _, e := range s.Events {
		like := likeness{e.Kind, e.Action, e.Name(), e.Problem, doer(e)}
		switch place, isKnown := placeOf[like]; {
		case wasStopped && s.IsStopOfAgent(e): // its ending tells of that
		case isKnown && sumsUp:
			groups[place] = append(groups[place], e)
		default:
			placeOf[like], groups = len(groups), append(groups, alike{e})
		}
	}
	for _, events := range groups {
		entry := events.entry()
		entry.Time, entry.lasted = events[0].Time.Time, events.lasted()
		if len(events) > 1 {
			entry.Text += " (the last at " + clock(events.last().Time.Time) + ")"
		}
		entries = append(entries, entry)
	}
	return entries
}

func (events alike) entry() Entry {
	switch events[0].Kind {
	case view.HistoryPrompt:
		return Entry{Text: text.Join(" ", "prompt", events.times()), Tone: view.Accent, importance: outline}
	case view.HistoryJob:
		return events.job()
	case view.HistoryWaiting:
		return events.waiting()
	case view.HistoryProblem:
		return Entry{Text: text.Join(", ", problem(events.last()), events.times()), Tone: view.Warn, importance: trouble}
	case view.HistoryStop:
		return events.stop()
	case view.HistoryEnded:
		return ending(events.last())
	}
	return Entry{Text: string(events[0].Kind)} // from a later release
}

func (events alike) last() *view.HistoryEvent { return events[len(events)-1] }

func (events alike) times() string {
	if len(events) == 1 {
		return ""
	}
	return strconv.Itoa(len(events)) + " times"
}

func (events alike) lasted() (sum time.Duration) {
	for _, e := range events {
		sum += e.Duration()
	}
	return sum
}

// length is such as "for 42s", "for at least 3h" or "20 times, for 14m in all".
func (events alike) length() string {
	words := "for "
	if slices.ContainsFunc(events, func(e *view.HistoryEvent) bool { return e.Unfinished }) {
		words = "for at least "
	}
	words += text.Age(events.lasted().Round(time.Second))
	if len(events) > 1 {
		return events.times() + ", " + words + " in all"
	}
	return words
}

func (events alike) job() Entry {
	var sum view.HistoryEvent
	failed := 0
	for _, e := range events {
		sum.Peak, sum.CPU = max(sum.Peak, e.Peak), sum.CPU+e.CPU
		sum.Ports = append(sum.Ports, e.Ports...)
		sum.LeftRunning = sum.LeftRunning || e.LeftRunning
		if e.HasFailed() {
			failed++
		}
	}
	slices.Sort(sum.Ports)
	name := text.Join(" ", events[0].Name(), text.Ports(slices.Compact(sum.Ports)))
	entry := Entry{Text: name + " ran " + events.length() + ", peak " + text.Size(sum.Peak), importance: routine}
	if sum.CPU >= 1 {
		entry.Text += ", " + text.Age(time.Duration(sum.CPU*float64(time.Second)).Round(time.Second)) + " of CPU"
	}
	switch {
	case sum.LeftRunning:
		entry.Text, entry.importance = entry.Text+"; left running", failure
	case failed > 0 && len(events) > 1:
		entry.Text, entry.importance = fmt.Sprintf("%s; %d failed", entry.Text, failed), failure
	case failed > 0:
		entry.Text, entry.importance = entry.Text+"; "+status(events[0]), failure
	case len(sum.Ports) > 0:
		entry.importance = outline
	}
	return entry
}

func (events alike) waiting() Entry {
	entry := Entry{Text: "waited for you " + events.length(), Tone: view.Warn, importance: failure}
	if events.lasted() >= longWait || events.last().Unfinished {
		entry.importance = trouble
	}
	return entry
}

func problem(e *view.HistoryEvent) string {
	switch {
	case e.Problem != view.ProblemPortInUse:
		return text.Join(": ", e.Name(), e.Brief)
	case e.ID.PID != 0:
		return fmt.Sprintf("a command found port %s in use, by %s (pid %d)", text.Ports(e.Ports), e.Program, e.ID.PID)
	}
	return text.Join(", by ", "a command found port "+text.Ports(e.Ports)+" in use", e.Program)
}

func (events alike) stop() Entry {
	e := events.last()
	deeds := map[view.Action]string{view.Pause: "paused", view.Resume: "resumed", view.Signal: "sent " + e.Signal}
	what := e.Program + " was"
	if e.Count > 1 {
		what = e.Program + " and " + text.Count(e.Count-1, "more process") + " were"
	}
	words := text.Join(" ", what, cmp.Or(deeds[e.Action], "stopped"), events.times(), "by", doer(e))
	return Entry{Text: text.Join(", because ", words, e.Reason), Tone: view.Warn, importance: trouble}
}

func doer(e *view.HistoryEvent) string {
	switch {
	case e.Cause == view.RunCause:
		return "agtree run"
	case e.ByAgent != "":
		return "the agent " + e.ByAgent
	case e.Cause == view.ConsoleCause:
		return "you, in the console"
	case strings.HasPrefix(e.Cause, view.RuleCause):
		return "the " + e.Cause
	case e.Cause == "":
		return "a program"
	}
	return "you, with a command"
}

func ending(e *view.HistoryEvent) Entry {
	entry := Entry{Tone: view.Bad, importance: death}
	switch {
	case e.Ending == view.EndedByStop:
		entry.Text = text.Join(", because ", "ended: stopped by "+doer(e), e.Reason)
	case e.Ending == view.EndedForMemory:
		entry.Text = "ended: killed for memory"
	case e.HasFailed():
		entry.Text = "ended: " + status(e)
	case e.OOMKills > 0:
		entry.Text = "ended, just as memory ran out and the kernel killed " + text.Count(e.OOMKills, "process")
	default:
		entry = Entry{Text: text.Join(": ", "ended", status(e)), Tone: view.Faint, importance: failure}
	}
	return entry
}

func status(e *view.HistoryEvent) string {
	switch {
	case e.Signal != "":
		return "killed by " + e.Signal
	case e.ExitCode != nil:
		return "exit status " + strconv.Itoa(*e.ExitCode)
	}
	return ""
}
