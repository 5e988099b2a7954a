// Package hook is what an agent runs at each prompt and around each command. It records the agent's turns, denies a kill
// of what is not the agent's own, and tells the agent what has happened to its work. It also edits agents' settings so that they run it.
//
// Its one rule: a hook that fails or is slow changes nothing. It exits 0, and prints either a whole answer or none.
package hook

import (
	"cmp"
	"os"
	"strings"
	"time"

	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/proctable"
)

// timeLimit is the most that a prompt or a command is ever delayed.
const timeLimit = time.Second

// run is one run of the hook.
type run struct {
	// began is on the boot clock.
	began time.Duration
	event string
	input payload
	// commandName returns how the agent can run agtree.
	commandName func() string

	// config is nil if it cannot be read.
	config *config.Config
	store  *store.Store
	// agent is the nearest one above this process, and known is what is known of its kind.
	agent *model.Agent
	known *agents.Agent
}

// Run does the hook's work for the nearest agent above this process.
func Run(args []string, commandName func() string) {
	replies := make(chan agents.Reply, 1)
	go func() {
		defer close(replies)
		defer func() { _ = recover() }() // a panic exits 2, which blocks the prompt
		r := &run{began: proctable.Now().Now, commandName: commandName}
		replies <- r.reply(args)
	}()
	select {
	case reply := <-replies:
		if line, err := text.JSON(reply, "", ""); reply != nil && err == nil {
			_, _ = os.Stdout.Write(append(line, '\n'))
		}
	case <-time.After(timeLimit):
	}
}

// reply returns nil if there is nothing to say.
func (r *run) reply(args []string) agents.Reply {
	r.input = readInput()
	r.event = r.input.event(args)
	if r.event == agents.Command {
		return r.guard()
	}
	if !r.findAgent() {
		return nil
	}
	r.store = store.Open(func(error) {})
	r.record()
	return r.tell()
}

// findAgent reads only the ancestors of this process.
func (r *run) findAgent() (found bool) {
	r.config, _ = config.Load()
	programs := cmp.Or(r.config, &config.Config{}).Catalog()
	ancestry, err := proctable.NewReader(proctable.Options{Markers: programs.Markers()}).Ancestry()
	if err != nil {
		return false
	}
	r.agent = model.Build(model.Facts{Snapshot: ancestry, Catalog: programs}).Node(ancestry.Self).Agent
	if r.agent == nil {
		return false
	}
	r.known = agents.Find(strings.TrimSuffix(r.agent.Kind, "-daemon"))
	return true
}

// replies returns how the agent takes an answer to this event, or nil. A hook that somebody has wired to another event gets none.
func (r *run) replies() *agents.Replies {
	hook := r.known.Hook
	if hook == nil || r.input.arrival != whole {
		return nil
	}
	isNamed := hook.Settings != "" // those agents name the event in their input
	if isNamed && r.input.Event != hook.Events[r.event] {
		return nil
	}
	return hook.Replies
}
