package e2e

import (
	"os"
	"slices"
)

// beyondAMac are the scenes that need a subreaper, /proc, or the environment of a system program. `make test-mac` plays the rest.
var beyondAMac = []string{
	"o goes to the agent's tmux pane",
	"a contained command is an agent, and is stopped through its wrapper",
	"a signal is refused for a target that names several",
	"as pid 1 it reaps, and ends on SIGTERM",
	"it says in one line what it cleaned up, and logs it",
	"limits",
	"the keeper is killed",
	"with no view of its tree it still stops the command",
	"wrapped twice",
	"leftovers of an agent that was never seen go by their own folder",
	"quiet is remembered from run to run",
}

func isBeyondThisMode(scene string) bool {
	return os.Getenv("STAGE_TAGS") == "macfacts" && slices.Contains(beyondAMac, scene)
}
