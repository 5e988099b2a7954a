package view

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
)

// NothingStopped is what an empty log says.
const NothingStopped = "Nothing has been stopped yet."

// These are values of Report.Cause. RuleCause is followed by the rule's name.
const (
	ConsoleCause = "console"
	RunCause     = "run"
	RuleCause    = "rule "
)

// ReportRow is one line of a report: a process, a container, or a command that is left in one.
type ReportRow struct {
	Fate Fate
	Tone Tone
	// PID is "-" for anything but a process.
	PID, Command, Host string
	// Signals are those that it was sent, and Detail is all else that there is to say.
	Signals, Detail string
}

// Rows returns a report's lines. Of each sort it has at most so many, or all if most is 0; omitted counts the rest.
func (r *Report) Rows(most int) (rows []ReportRow, omitted int) {
	var processes, containers, execs []ReportRow
	for _, e := range r.Processes {
		processes = append(processes, ReportRow{
			Fate: e.Fate, Tone: toneOf(e.Fate), PID: strconv.Itoa(e.PID), Command: e.Command, Host: e.Host,
			Signals: strings.Join(e.Signals, " "), Detail: e.Detail,
		})
	}
	for _, c := range r.Containers {
		containers = append(containers, ReportRow{
			Fate: c.Fate, Tone: toneOf(c.Fate), PID: "-", Command: c.Row().Command, Host: c.Host,
			Detail: text.Join(", ", text.Ports(c.Ports), c.Detail),
		})
	}
	for _, e := range r.Execs {
		execs = append(execs, ReportRow{Fate: "left", Tone: Warn, PID: "-", Command: e.Command, Host: e.Host, Detail: e.Where()})
	}
	for _, sort := range [][]ReportRow{processes, containers, execs} {
		shown := min(len(sort), cmp.Or(most, len(sort)))
		rows = append(rows, sort[:shown]...)
		omitted += len(sort) - shown
	}
	return rows, omitted + r.Omitted
}

func toneOf(fate Fate) Tone {
	switch {
	case Entry{Fate: fate}.Survived():
		return Bad
	case fate == Spared || fate == Suspect:
		return Warn
	}
	return Faint
}

// Account says what became of a logged stop, in a few words.
func (r *Report) Account() string {
	if r.Outcome == Unfinished {
		return text.Count(r.Count(Planned), "process") + " planned; it is under way, or agtree was killed during it"
	}
	return r.Summary()
}

// Requester says who asked for a stop, in which folder, and why; or "".
func (r *Report) Requester(home string) string {
	if r.Cause == "" {
		return ""
	}
	return text.Join(", because ", text.Join(", in ", r.Cause, text.Path(r.Cwd, home)), r.Reason)
}
