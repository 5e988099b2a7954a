package e2e

import (
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

// onBranch has a process work in a folder that is checked out on a branch.
func onBranch(s *stage.Stage, folder, branch string, p proc) proc {
	s.Write(folder+"/.git/HEAD", "ref: refs/heads/"+branch+"\n")
	p.Folder = s.Home + "/" + folder
	return p
}

func TestABranchIsATarget(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"for the one agent on it": func(s *stage.Stage) {
			inner := session(claude("inner"))
			s.Start(onBranch(s, "shop", "fix/login", claude("agent", session(proc{Name: "job"}), inner)))
			s.Start(onBranch(s, "web", "fix/login-2", stubborn(claude("other"))), onBranch(s, "shop", "fix/login", witness("editor")))
			s.Agtree("__complete", "stop", "fix").Want(0, "fix/login\t", "fix/login-2\t")
			s.Agtree("__complete", "wait", "fix").Want(0, "fix/login\t")
			s.Agtree("why", "--json", "fix/login").Want(0, `"pid": `+s.Arg("agent"))
			s.Agtree("wait", "fix/login", "--timeout", "0s").Want(1, "timed out")
			s.Agtree("pause", "branch:fix/login").Want(0, "3 processes paused")
			s.Agtree("resume", "fix/login").Want(0, "3 processes resumed")
			stop(s, 0, quick, "fix/login")
			s.Gone("agent", "job", "inner")
			s.Untouched("other", "editor")
		},
		"but not for several, or for none": func(s *stage.Stage) {
			s.Start(onBranch(s, "shop", "main", stubborn(claude("one"))), onBranch(s, "web", "main", stubborn(claude("two"))))
			for _, command := range [][]string{{"stop", "--yes"}, {"pause"}, {"why"}, {"wait"}} {
				s.Agtree(append(command, "main")...).Want(3, "claude "+s.Arg("one"), "claude "+s.Arg("two"))
			}
			for _, inexact := range []string{"mai", "MAIN", "ma*"} {
				s.Agtree("stop", "--yes", inexact).Want(1, "no agent is on a branch")
			}
			s.Agtree("stop", "--yes", s.Arg("one"), "live").Want(1, "no agent is on a branch")
			s.Agtree("wait", "absent").Want(2, "no agent is on a branch")
			s.Agtree("stop", "--yes", "--pidfile", s.Write("pid", "main\n")).Want(3, "corrupt")
			s.Untouched("one", "two")
		},
	})
}
