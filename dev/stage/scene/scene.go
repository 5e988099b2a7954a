// Package scene describes trees of real processes for the test stage.
//
// Its one rule: it is data alone, shared by the stage and the actor that plays it.
package scene

import (
	"os"
	"path/filepath"
	"syscall"
)

// Variable holds an actor's Proc, as JSON.
const Variable = "ACTOR"

// Reaction is what a process does on SIGTERM.
type Reaction string

// The reactions. Without one, it dies.
const (
	// Witness logs this and every other signal that it can catch, and lives on.
	Witness Reaction = "witness"
	// CleanUp takes 200 ms, removes the file NAME.lock, and exits.
	CleanUp Reaction = "clean up"
	// Flee starts its Cued children, and exits.
	Flee Reaction = "flee"
)

// Proc is one process, and the tree below it.
type Proc struct {
	// Name is how the test refers to it, and its argv unless Argv is set.
	Name     string
	Argv     []string
	Children []Proc

	// How its parent starts it.
	Env                             []string
	Session, Group, ClearEnv, Piped bool
	Terminal, Orphan, Zombie, Cued  bool
	Respawned                       bool
	// Squat makes it wait for this pid to come free, and take it, in a session of its own.
	Squat int

	// Marks gives its children Claude Code's markers, with its own pid.
	Marks bool
	// Tagged gives it its own tag before its children start, as a hook would.
	Tagged bool
	// UID, if set, is the user that it becomes once its children have started.
	UID    int
	OnTerm Reaction
	// Title, if set, replaces its name in stat.
	Title string
	// Listen is a TCP address.
	Listen                        string
	Megabytes                     int
	Stopped, MainExits, Subreaper bool
	// Hop makes it fork and exit every millisecond; HopSessions, into a new session each time.
	Hop, HopSessions bool
	// Breeds makes it keep starting brief children and grandchildren, and log any that is signalled.
	Breeds bool
	// Sleepers and Wakers are nameless children: forks that do nothing, or wake twice a second.
	Sleepers, Wakers int
	// Programs are nameless children that run sleep(1).
	Programs int
	// Spawns is how many one-second programs it starts each second, for ten minutes.
	Spawns int
	// Folder, if set, is where it and its children work.
	Folder string
	// Exits makes it exit, with Status, once its children have started.
	Exits  bool
	Status int

	// Exec, if set, is a command that it becomes, as UID, with at most Files descriptors and Deny refused.
	Exec  []string
	Files uint64
	Deny  Feature

	// Dir is where it logs, set by the stage.
	Dir string
}

// Feature is something that a kernel may lack.
type Feature string

// The features that a seccomp filter can take away.
const (
	GroupPidfds Feature = "group pidfds"
	Pidfds      Feature = "pidfds"
	Subreapers  Feature = "subreapers"
	CPUClocks   Feature = "CPU clocks"
)

// Hold opens the file that shows a name to be alive, with a shared lock. A
// parent takes it for its child, so there is no moment when a living one lacks it.
func Hold(dir, name string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, name+".hold"), os.O_RDONLY|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	return file, syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
}
