package engine

import (
	"context"
	"fmt"
	"os"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/actions/supervisor"
	"github.com/agtree/agtree/actions/tag"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// runCalls is how many goroutines of either process can be in a system call at once: for signals, its link, reaping, limits and the ladder.
const runCalls = 6

// runSlots is what both processes need when only the keeper holds a reserve.
const runSlots = 24

// Run runs a command so that nothing outlives it, as `agtree run` does, and
// returns the status to exit with. It takes the calling process over: its
// signals, its children and its descriptors. It also starts this program once
// more, as the keeper, so main must begin with IsKeeper and Keep.
func Run(c supervisor.Containment) (int, error) {
	settings, err := Options{Config: c.Config}.config()
	if err != nil {
		return 0, err
	}
	c.Config = settings.Text
	if c.Timing == (view.Timing{}) { // a Budget alone asks for no grace at all
		c.Timing = settings.Timing
	}
	if settings.Tag {
		_ = tag.Self() // doctor says why not
	}
	switch free := reserve.Slots(); {
	case free >= 2*runSlots:
		reserve.HoldSoon(runCalls) // the keeper's need comes first
	case free < runSlots:
		fmt.Fprintf(os.Stderr, "agtree: warning: only %d process slots are free, and it takes %d to be sure of a stop\n", free, runSlots)
	}
	return supervisor.Run(c, connect)
}

// IsKeeper reports whether Run started this process, which must then call Keep.
func IsKeeper(argv []string) bool { return len(argv) > 0 && argv[0] == model.KeeperProgram }

// Keep is the keeper's main function. It returns the status to exit with.
func Keep(argv []string) int {
	reserve.HoldSoon(runCalls)
	return supervisor.Keep(argv[1:], connect)
}

// connect opens an Engine in one of the two processes of Run. It has no Warn, since Run prints one line at most.
func connect(config []byte, deadKeeper view.ID) (supervisor.Tree, error) {
	e, err := Open(context.Background(), Options{Config: append([]byte{}, config...)})
	if err != nil {
		return nil, err
	}
	e.observing.DeadKeeper, e.observing.Engines.NoCommands = deadKeeper, true
	ports := func(f *model.Forest) map[view.ID][]int {
		ports, _, _ := e.observer().Ports(f, false) // they only adorn the report
		return ports
	}
	options := e.stopOptions(e.observer())
	e.tellOfChange(&options, view.RunCause, "")
	return actions.Contained(options, e.observing.Store.RecordProof, ports), nil
}
