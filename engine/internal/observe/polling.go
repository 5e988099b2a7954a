package observe

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/model/shell"
	"github.com/agtree/agtree/proctable"
)

// longestCheck is the age from which a shell's child is taken for work.
const longestCheck = 10 * time.Second

// nextPoll follows a shell from when it is seen to sleep in a loop that only polls, until it is seen to do anything else.
func (l activityLook) nextPoll(n *model.Node, was *store.Poll) *store.Poll {
	if was == nil && len(n.Children) == 0 {
		return nil
	}
	if n.AsAgent() != nil || n.State == 'T' || !n.IsShell() {
		return nil
	}
	pause, isAtWork := l.pauseOf(n)
	if isAtWork {
		return nil
	}
	if pause == "" {
		return was // it is in the middle of a check
	}
	loops := l.scripts.pollOf(l.forest, n)
	if !loops.HasSleep(pause) {
		return nil
	}
	if was != nil && !l.isSampleDue(was.Sampled) {
		return was
	}
	poll := &store.Poll{Since: l.now, Every: lengthOfSleep(pause), Sampled: l.now}
	poll.Counters = l.descriptors.Activity(l.forest.Snapshot, n.Process, true).Counters
	switch {
	case was == nil && loops.IsFromStart:
		poll.Since -= l.forest.Now - n.Started
	case was != nil && !hasWrittenElsewhere(was.Counters, poll.Counters):
		poll.Since = was.Since
	}
	return poll
}

// hasWrittenElsewhere is for a loop whose check is its real work: something has gone to a disk, and not to the loop's own output.
func hasWrittenElsewhere(earlier, now proctable.Counters) bool {
	return now.Dirtied != earlier.Dirtied && now.Files == earlier.Files
}

// pauseOf returns the argument of the sleep that a shell waits for, or "".
func (l activityLook) pauseOf(shell *model.Node) (pause string, isAtWork bool) {
	for _, child := range shell.Children {
		switch {
		case child.Zombie():
		case child.IsSleep() && len(child.Argv) == 2:
			pause = child.Argv[1]
		case l.forest.Now-child.Started > longestCheck:
			return "", true
		}
	}
	return pause, false
}

func lengthOfSleep(argument string) time.Duration {
	withUnit, _ := text.ParseDuration(argument)
	bare, _ := text.ParseDuration(argument + "s")
	return cmp.Or(withUnit, bare)
}

// scripts keeps what is known of each shell's, for as long as its details hold.
type scripts struct {
	known   map[proctable.ID]script
	reading atomic.Bool
}

type script struct {
	details *proctable.Details
	poll    shell.Poll
}

func (s *scripts) pollOf(f *model.Forest, n *model.Node) shell.Poll {
	if s.known == nil || len(s.known) > len(f.Processes) {
		s.known = map[proctable.ID]script{}
	}
	if s.known[n.ID].details != n.Details {
		s.known[n.ID] = script{n.Details, shell.PollIn(s.read(n))}
	}
	return s.known[n.ID].poll
}

// read returns a shell's script, or "".
func (s *scripts) read(n *model.Node) string {
	if n.Shell() != "" {
		return n.Command()
	}
	if !n.RunsScriptFile() {
		return ""
	}
	path := cmdline.Script(n.Argv)
	content, _ := reserve.Alone(&s.reading, filePatience, func() []byte {
		content, _, _ := files.Read(proctable.AsSeenBy(n.PID, path), shell.MostScript+1)
		return content
	})
	return string(content)
}
