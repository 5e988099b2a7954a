package view

import (
	"fmt"
	"hash/fnv"
	"strconv"

	"github.com/agtree/agtree/internal/text"
)

// Container is a running container of Docker or Podman that an agent started, or may have.
type Container struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Image string `json:"image"`
	// Host is set in a listing of several.
	Host string `json:"host,omitempty"`
	// Evidence is client, tag or suspect, and Reason says that in words.
	Evidence string `json:"evidence"`
	Reason   string `json:"reason"`
	// Ports are the TCP ports that it publishes on this machine.
	Ports   []int `json:"ports"`
	Memory  int64 `json:"mem_bytes"`
	Mark    Mark  `json:"mark,omitempty"`
	Started Time  `json:"started"`
	// MemEstimated and QuietSince are as for a process.
	MemEstimated bool   `json:"mem_estimated,omitempty"`
	QuietSince   Time   `json:"quiet_since,omitzero"`
	User         string `json:"user"`
	Thread       string `json:"thread,omitempty"`
	// Spared means that it stops only when it is named, and SparedAs says why.
	Spared   bool   `json:"spared"`
	SparedAs string `json:"spared_as,omitempty"`
	// Fate and Detail are set in a report.
	Fate   Fate   `json:"fate,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Exec is a command that `docker exec` started, and that a stop leaves running inside its container.
type Exec struct {
	// Container is that container's name.
	Container string `json:"container"`
	Command   string `json:"command"`
	Detail    string `json:"detail"`
	Host      string `json:"host,omitempty"`
	// Program is the command without its arguments, which is all that the log keeps.
	Program string `json:"-"`
}

// Where says where it runs, and why it is named.
func (e Exec) Where() string { return "in container " + e.Container + ", " + e.Detail }

// ContainerRowID returns the identity of a container's Row. Its pid is 0, so it names no process.
func ContainerRowID(id string) ID {
	h := fnv.New64a()
	_, _ = h.Write([]byte(id))
	return ID{Start: h.Sum64()>>2 | 1<<62} // which sorts it after every process
}

// Label names it for a person.
func (c *Container) Label() string { return "container " + c.Name }

// Survived reports whether it should have stopped and did not.
func (c *Container) Survived() bool { return Entry{Fate: c.Fate}.Survived() }

// Row returns it in the shape of a process, for filters and tables.
func (c *Container) Row() *Process {
	return &Process{
		ID: ContainerRowID(c.ID), Name: c.Name, Command: text.Join("  ", c.Label(), c.Image),
		Program: c.Label(), Mark: c.Mark, Evidence: c.Evidence, Reason: c.Reason,
		Thread: c.Thread, Started: c.Started, QuietSince: c.QuietSince, Memory: c.Memory, Ports: c.Ports,
		User: c.User, Spared: c.Spared, SparedAs: c.SparedAs, Container: c, Host: c.Host, MemEstimated: c.MemEstimated,
	}
}

// Rows returns the Row of each container.
func Rows(containers []*Container) (rows Trees) {
	for _, c := range containers {
		rows = append(rows, c.Row())
	}
	return rows
}

// Target returns what names a process, or a container's row, in a request.
func (p *Process) Target() string {
	if p.Container != nil {
		return ContainerPrefix + p.Container.ID
	}
	return p.ID.String()
}

// Label names a process, or a container's row, for a person.
func (p *Process) Label() string {
	if p.Container != nil {
		return p.Program
	}
	return fmt.Sprintf("%s (pid %d)", p.Program, p.PID)
}

// ShownPID is the cell of a table.
func (p *Process) ShownPID() string {
	if p.Container != nil {
		return "-"
	}
	return strconv.Itoa(p.PID)
}
