package model

import (
	"slices"

	"github.com/agtree/agtree/model/dockercli"
	"github.com/agtree/agtree/proctable"
)

// ExecTarget returns the running container in which a process is running a command, as `docker exec` does; or nil.
func (f *Forest) ExecTarget(n *Node) *Container {
	k := f.clientOf(n)
	if k == nil || k.Verb != dockercli.Exec {
		return nil
	}
	for _, c := range f.containers {
		if k.describes(c, f.containers) {
			return c
		}
	}
	return nil
}

// UnattendedExec is an Exec that no running client waits for.
type UnattendedExec struct {
	Exec
	Container *Container
	// Process is nil if it runs on another kernel.
	Process *Node
}

// Unattended returns those of some execs that no client in this forest waits for, leaving aside the clients that have ended.
func (f *Forest) Unattended(execs []Exec, hasEnded func(client *Node) bool) (unattended []UnattendedExec) {
	clients := slices.DeleteFunc(slices.Clone(f.clients), func(k *client) bool { return k.Verb != dockercli.Exec || hasEnded(k.node) })
	for _, e := range execs {
		at := slices.IndexFunc(f.containers, func(c *Container) bool { return c.ID == e.ContainerID })
		if at < 0 {
			continue
		}
		c := f.containers[at]
		waits := func(k *client) bool { return slices.Equal(k.Argv, e.Argv) && k.describes(c, f.containers) }
		if waiter := slices.IndexFunc(clients, waits); waiter >= 0 {
			clients = slices.Delete(clients, waiter, waiter+1)
			continue
		}
		unattended = append(unattended, UnattendedExec{e, c, f.inContainer(e.PID, c.ID)})
	}
	return unattended
}

// ProgramOf names a command line as Node.Program would, with none of its arguments.
func ProgramOf(argv []string) string {
	return (&Node{Process: &proctable.Process{Details: &proctable.Details{Argv: argv}}}).Program()
}
