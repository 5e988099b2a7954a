package model

import (
	"time"

	"github.com/agtree/agtree/model/dockercli"
	"github.com/agtree/agtree/proctable"
)

// Engines is what the container engines of a machine have, and who is talking to them.
type Engines struct {
	Containers []ContainerFacts
	Clients    []ClientFacts
	// Listed names the engines that have answered. AsOf is when the oldest of those answers was asked for.
	Listed []string
	AsOf   time.Time
	// Unread are the ids of the containers that were listed, but could not be described.
	Unread []string
	// Notes say what could not be asked, and why.
	Notes []string
}

// ContainerFacts is what an engine says of a container that runs, or is about to.
type ContainerFacts struct {
	ID, Name, Image string
	Command         []string
	// Engine names the engine that has it. Sockets are all those through which it was listed.
	Engine  string
	Sockets []string

	// Started is zero until it runs, and Finished is when its previous run ended, if it had one.
	// All three are on this machine's clock, give or take ClockError.
	Created, Started, Finished time.Time
	ClockError                 time.Duration
	// Run tells one start from the next. It is the engine's own time of that start, in Unix milliseconds.
	Run int64
	// HasRestartPolicy means that the engine starts it again by itself, and RestartedByPolicy that it has done so.
	HasRestartPolicy, RestartedByPolicy bool
	Paused                              bool

	// Ports are those that it publishes, and Asked those of them that its creator chose.
	Ports, Asked []int
	// Addresses are its own on the engine's networks. UsesHostNetwork means that it has no network of its own.
	Addresses       []string
	UsesHostNetwork bool
	// Joins are the ids or names of the containers whose processes, network or shared memory it has joined.
	Joins []string
	// Mounts are the folders of this machine that are bound into it.
	Mounts  []string
	Compose ComposeFacts
	// Attached and Interactive are nil where the engine does not tell them.
	Attached, Interactive *bool
	HasTerminal           bool
	// PID is that of its first process, on whichever machine the engine runs.
	PID int

	// Announced means that it started while the engine's events were heard, so a Witness is due.
	Announced bool
	// Unconfirmed means that all this is from an earlier answer, since the latest question got none.
	Unconfirmed bool
}

// ComposeFacts is a container's place in a compose project. It is zero for any other container.
type ComposeFacts struct {
	Project, Folder, Service string
	// Needs are the services that it depends on. It is nil where compose does not say.
	Needs []string
	// IsOneOff means that `compose run` made it.
	IsOneOff bool
}

// ClientFacts is a docker or podman command that is running. Its paths hold no symbolic link.
type ClientFacts struct {
	Process proctable.ID
	*dockercli.Command
	// Address is that of the engine that it was pointed at, or "" for the usual one. It is a path for a local socket.
	Address string
	// Folder is its working directory, and ComposeFolder the project's, if it names one. Either is "" if it cannot be read.
	Folder, ComposeFolder string
	// ComposeProject is the name that it gives to its project, or "".
	ComposeProject string
}

// ContainerUsage is what a container holds, and has used since it started.
type ContainerUsage struct {
	Memory int64
	// IsEstimate means that its engine has not told its memory, which is then the RSS of those of its processes that can be seen.
	IsEstimate bool
	// Read is when the rest was, on the clock of proctable.Awake. It is 0 if that never was.
	Read time.Duration
	CPU  time.Duration
	// These are bytes: on its networks, and to its disks.
	Sent, Received, Written uint64
	// Execs counts the commands that have been started in it from outside, and still run.
	Execs int
}

// Exec is a command that `docker exec` started, and that still runs.
type Exec struct {
	ContainerID string
	Argv        []string
	// PID is on whichever machine the engine runs.
	PID int
}

// MonitoredContainer returns the id of the container that a process is Podman's conmon for, or "".
func MonitoredContainer(p *proctable.Process) string {
	if p.Name != "conmon" || !p.Known || p.Zombie() {
		return ""
	}
	return dockercli.Monitored(p.Argv)
}

// ClientCommand returns what a process that is a container client was told to do, or nil.
func ClientCommand(p *proctable.Process) *dockercli.Command {
	if !p.Known || p.Zombie() {
		return nil
	}
	return dockercli.Parse(p.Argv)
}
