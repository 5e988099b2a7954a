// Package agents is what is known of each agent beyond how to recognise it,
// which is the catalog's job: its status files, its hook, and how its commands
// are shown. Each agent has one file.
//
// Its one rule: none of this is promised by an agent's makers. A file that is
// stale, partial or of a new shape yields nothing, and the verdict then leans to live.
package agents

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agtree/agtree/internal/text"
)

// Agent is the knowledge of one kind of agent. Any part but the kind may be missing.
type Agent struct {
	// Kind is its name in the catalog.
	Kind string
	// Home is the folder of its files.
	Home Folder
	// Status reads what it says of itself.
	Status func(Running) Status
	// StatusFiles, if set, is the folder in its home that has a PID.json for each running agent.
	StatusFiles string
	// Title, if set, reads what its terminal's title says, or "".
	Title func(string) string
	Hook  *Hook
	// WorkerArgs mark the processes of its own binary that its daemon keeps.
	WorkerArgs []string
	// PlumbingArgs mark the children that it needs for its tools.
	PlumbingArgs []string
	// FolderArgs give a console another folder than its own working directory.
	FolderArgs []string
	// KeepsScreen means that SIGTERM does not make it leave the alternate screen.
	KeepsScreen bool
	// WakesOnToolEnd means that it calls its model when a background command ends, even after its turn.
	WakesOnToolEnd bool
	// ResumeWith, followed by the id of a session, is the command that goes on with its conversation.
	ResumeWith string
	// Unwrap finds the user's command in the script that it wraps around one.
	Unwrap func(script string) (command string, found bool)
}

// Folder is where an agent keeps something.
type Folder struct {
	// Variable, if it is set in the environment, stands for Default, which is under the user's home.
	Variable, Default string
	// Below is under either.
	Below string
}

// Path returns the folder for an environment. It is relative if the variable is, or if there is no HOME.
func (f Folder) Path(getenv func(string) string) string {
	if dir := getenv(f.Variable); dir != "" {
		return filepath.Join(dir, f.Below)
	}
	return filepath.Join(getenv("HOME"), f.Default, f.Below)
}

var all = []*Agent{&claude, &codex, &gemini, &qwen, &copilot, &opencode, &kilo, &cline, &pi}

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
		if a.Home.Variable != "" {
			places = append(places, a.Home.Variable)
		}
	}
	return places
}

// Unwrap finds the user's command in a script, if any agent wraps commands so.
func Unwrap(script string) (command string, found bool) {
	for _, a := range all {
		if a.Unwrap != nil {
			command, found = a.Unwrap(script)
			if found {
				return command, true
			}
		}
	}
	return script, false
}

// ResumeCommand returns the command that goes on with a session, given the agent's environment, or "".
func (a *Agent) ResumeCommand(session string, getenv func(string) string) string {
	if a.ResumeWith == "" || !isPlainID(session) || strings.HasPrefix(session, "-") {
		return ""
	}
	if home := getenv(a.Home.Variable); home != "" {
		return a.Home.Variable + "=" + text.ShellWord(home) + " " + a.ResumeWith + session
	}
	return a.ResumeWith + session
}
