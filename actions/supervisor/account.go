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
	others := 0
	for _, e := range report.Processes {
		if e.ID != m.command && e.Fate != view.Spared && (len(e.Signals) > 0 || e.Fate != view.Exited) {
			others++
		}
	}
	if i := slices.IndexFunc(report.Doubts, func(d view.Doubt) bool { return d.Kind == view.DoubtMute }); i >= 0 && others == 0 {
		return text.Join("; ", cause, "a process may be left: "+report.Doubts[i].Reason)
	} else if others == 0 && report.Outcome == view.Stopped {
		return cause
	}
	if cause == "" {
		cause = "cleaned up after " + string(m.Argv[0])
	}
	rest := "no other found"
	if report.Proven {
		rest = "none left"
	} else if report.Outcome != view.Stopped {
		rest = "some leaked: see `agtree log`"
	}
	return cause + ": " + report.Summary() + "; " + rest
}
