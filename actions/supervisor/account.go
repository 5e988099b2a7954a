package supervisor

import (
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// account is the one line that `agtree run` prints, or "" if only the command ended.
func (m *monitor) account(report *view.Report) string {
	cause := ""
	if m.cause != "" {
		cause = "stopped " + string(m.Argv[0]) + " because " + m.cause
	}
	if m.trouble != nil {
		return text.Join("; ", cause, "processes may be left: "+m.trouble.Error())
	}
	if report == nil {
		return cause
	}
	hasLeftSome := len(m.leftRunning(report)) > 0
	if i := slices.IndexFunc(report.Doubts, func(d view.Doubt) bool { return d.Kind == view.DoubtMute }); i >= 0 && !hasLeftSome {
		return text.Join("; ", cause, "a process may be left: "+report.Doubts[i].Reason)
	}
	if !hasLeftSome && report.Outcome == view.Stopped {
		return cause
	}
	if cause == "" {
		cause = "cleaned up after " + string(m.Argv[0])
	}
	rest := "no other process found"
	if report.Proven {
		rest = "none left"
	} else if report.Outcome != view.Stopped {
		rest = "some leaked: see `agtree log`"
	}
	return cause + ": " + report.Summary() + "; " + rest
}

// leftRunning names the other processes that did not end by themselves. A spared program is meant to stay, so it is not among them.
func (m *monitor) leftRunning(report *view.Report) (programs []string) {
	for _, e := range report.Processes {
		hasEndedUnasked := len(e.Signals) == 0 && (e.Fate == view.Exited || e.Fate == view.Zombie)
		if e.ID != m.command && e.Fate != view.Spared && !hasEndedUnasked {
			programs = append(programs, e.Program)
		}
	}
	return programs
}

// failIfLeaked keeps the status of a command that has failed by itself, or that was stopped.
func (m *monitor) failIfLeaked(end *exit, report *view.Report) {
	if !m.FailOnLeak || end.Code != 0 || m.wasAsked {
		return
	}
	var left []string
	if report != nil {
		left = m.leftRunning(report)
		for _, c := range report.Containers {
			if c.Fate != view.Spared {
				left = append(left, c.Label())
			}
		}
	}
	if len(left) > 0 {
		end.Line = text.Join("; ", text.Clean("--fail-on-leak: it left running "+text.Some(left)), end.Line)
	}
	if len(left) > 0 || m.trouble != nil {
		end.Code = exitLeak
	}
}
