package ui

import (
	"slices"
	"strconv"
	"strings"
)

var stateWords = []string{"live", "settled", "unknown", "zombie", "service", "leftover", "suspect", "spared", "detached"}

func filterTerms(filter string) []string { return strings.Fields(strings.ToLower(filter)) }

// matches reports whether a row meets every term of the filter.
func (b *rowMaker) matches(r *row) bool {
	for _, term := range b.terms {
		if !b.matchesTerm(r, term) {
			return false
		}
	}
	return true
}

func (b *rowMaker) matchesTerm(r *row, term string) bool {
	if r.kind == threadRow {
		return term == string(r.thread.Verdict) || strings.Contains("thread "+r.thread.ID, term)
	}
	n := r.process
	if digits, isPort := strings.CutPrefix(term, ":"); isPort && strings.Trim(digits, "0123456789") == "" {
		return slices.ContainsFunc(n.Ports, func(port int) bool { return strings.HasPrefix(strconv.Itoa(port), digits) })
	}
	if slices.Contains(stateWords, term) {
		if r.kind == agentRow {
			return term == string(r.agent.Verdict)
		}
		return term == string(n.Mark) || term == "suspect" && n.Suspect() || term == "spared" && n.Spared || term == "detached" && n.Detached
	}
	words := n.Command
	if r.kind == agentRow {
		words += " " + r.agent.Kind + " " + r.agent.Cwd + " " + r.agent.Status
		for _, launcher := range r.agent.Processes[:r.agent.Launchers] {
			if term == strconv.Itoa(launcher.PID) {
				return true
			}
		}
	}
	return term == strconv.Itoa(n.PID) || strings.Contains(strings.ToLower(words), term)
}
