// Package agents is what is known of each agent beyond how to recognise it,
// which is the catalog's job: its status files, its hook, and how its commands
// are shown. Each agent has one file.
//
// Its one rule: none of this is promised by an agent's makers. A file that is
// stale, partial or of a new shape yields nothing, and the verdict then leans to live.
package agents

import "slices"

// Agent is the knowledge of one kind of agent. Any part but the kind may be missing.
type Agent struct {
	// Kind is its name in the catalog.
	Kind string
	// Places are the variables of its environment that say where its files are.
	Places []string
	// Status reads what it says of itself.
	Status func(Running) Status
	Hook   *Hook
	// Unwrap finds the user's command in the script that it wraps around one.
	Unwrap func(script string) (command string, found bool)
}

var all = []*Agent{&claude, &codex, &gemini, &qwen, &copilot, &opencode}

// Find returns the knowledge of a kind, which may be none at all.
func Find(kind string) *Agent {
	if i := slices.IndexFunc(all, func(a *Agent) bool { return a.Kind == kind }); i >= 0 {
		return all[i]
	}
	return &Agent{Kind: kind}
}

// With lists the kinds that meet a test.
func With(test func(*Agent) bool) (kinds []string) {
	for _, a := range all {
		if test(a) {
			kinds = append(kinds, a.Kind)
		}
	}
	return kinds
}

// Places names every variable that says where some agent's files are.
func Places() []string {
	places := []string{"HOME"}
	for _, a := range all {
		places = append(places, a.Places...)
	}
	return places
}

// Unwrap finds the user's command in a script, if any agent wraps commands so.
func Unwrap(script string) (command string, found bool) {
	for _, a := range all {
		if a.Unwrap != nil {
			if command, found = a.Unwrap(script); found {
				return command, true
			}
		}
	}
	return script, false
}
