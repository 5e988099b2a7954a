// Package oomscore raises the oom_score_adj of agents' jobs, so that the kernel takes a job before an editor or an agent.
//
// Its one rule: it lowers only a score that is exactly its own, which a process has from agtree or from its parent.
package oomscore

import (
	"maps"
	"os"
	"strconv"
	"strings"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// Raised is the score of a job. The kernel adds so many thousandths of all memory to its size. No other program is known to use this number.
const Raised = 801

// Scores remembers what it has done to each process. The zero value is ready.
type Scores struct{ known map[proctable.ID]state }

type state struct {
	isRaised bool
	// original is the score that it had before, unless it has inherited the raised one.
	original *int
}

// Set raises the score of each member that a function picks, and puts back that of every other.
func (s *Scores) Set(f *model.Forest, picks func(*model.Node) bool) {
	if s.known == nil {
		s.known = map[proctable.ID]state{}
	}
	members := 0
	for n := range f.All() {
		if n.Agent == nil || n.Zombie() {
			continue
		}
		members++
		if was, isKnown := s.known[n.ID]; !isKnown || was.isRaised != picks(n) {
			s.known[n.ID] = change(n, state{picks(n), was.original})
		}
	}
	if len(s.known) > 2*members {
		maps.DeleteFunc(s.known, func(id proctable.ID, _ state) bool { return f.Lookup(id) == nil })
	}
}

// change writes through a file that it opened before it checked the identity, so the pid cannot have changed hands.
func change(n *model.Node, wanted state) state {
	file, err := os.OpenFile(path(n.PID), os.O_WRONLY, 0)
	if err != nil {
		return wanted // it has exited, or is another user's
	}
	defer func() { _ = file.Close() }()
	score := read(n.PID)
	if now, err := proctable.Read(n.PID); err != nil || now.ID != n.ID {
		return wanted
	}
	switch {
	case wanted.isRaised && score < Raised:
		wanted.original = &score
		_, _ = file.WriteString(strconv.Itoa(Raised))
	case !wanted.isRaised && score == Raised:
		_, _ = file.WriteString(strconv.Itoa(usual(n, wanted.original)))
	}
	return wanted
}

// usual is the score that a process would have had: its own, or else that of its agent, or else this program's.
func usual(n *model.Node, original *int) int {
	if original != nil {
		return *original
	}
	for a := n.Agent; a != nil && a.Core != nil; a = a.Parent {
		if score := read(a.ID.PID); score != Raised {
			return score
		}
	}
	return max(read(os.Getpid()), 0)
}

func path(pid int) string { return "/proc/" + strconv.Itoa(pid) + "/oom_score_adj" }

func read(pid int) int {
	written, _ := os.ReadFile(path(pid))
	score, _ := strconv.Atoi(strings.TrimSpace(string(written)))
	return score
}
