package hook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/view"
)

const mostNews, longestReason = 4, 240

// tell gives the agent the facts that it cannot see: who has a port that it wanted, and what was done to its work.
func (r *run) tell() agents.Reply {
	replies := r.replies()
	if replies == nil || !slices.Contains(replies.HearsAt, r.event) {
		return nil
	}
	var lines []string
	if r.input.tool() == replies.ShellTool {
		lines = r.portLines()
	}
	// News comes last, since what has been taken is lost if the hook runs out of time.
	lines = append(lines, newsLines(r.store.TakeNews(r.agent.ID, r.input.Session, cutTo(r.input.subagent(), maxID)))...)
	if len(lines) == 0 {
		return nil
	}
	return replies.Tell(r.known.Hook.Events[r.event], strings.Join(lines, "\n"))
}

// newsLines tells of the latest few changes.
func newsLines(all []view.News) (lines []string) {
	if earlier := len(all) - mostNews; earlier > 0 {
		lines = append(lines, "agtree: there were "+text.Count(earlier, "earlier change")+" to your work; `agtree log` lists them.")
		all = all[earlier:]
	}
	for _, news := range all {
		line := fmt.Sprintf("agtree: at %s, %s %s your %s.", news.Time.Local().Format(time.TimeOnly), doer(news), deed(news), workIn(news))
		if news.Reason != "" {
			line += " The reason: " + text.Quoted(news.Reason, longestReason) + "."
		}
		lines = append(lines, line)
	}
	return lines
}

func doer(news view.News) string {
	if name, isRule := strings.CutPrefix(news.Cause, view.RuleCause); isRule {
		return "the user's rule " + text.Quoted(name, longestName)
	}
	if news.ByAgent != "" {
		return "the agent " + text.Quoted(news.ByAgent, longestName)
	}
	return "the user"
}

func deed(news view.News) string {
	deeds := map[view.Action]string{view.Pause: "paused", view.Resume: "resumed", view.Signal: "sent " + text.Clean(news.Signal) + " to"}
	return cmp.Or(deeds[news.Action], "stopped")
}

func workIn(news view.News) string {
	var names []string
	for _, work := range news.Work {
		names = append(names, label(work.Program, work.PID))
	}
	if more := news.Count - len(news.Work); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}
