package model

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/model/dockercli"
)

// client is a docker or podman command, with its process.
type client struct {
	ClientFacts
	node *Node
}

func (k *client) is(other *client) bool { return k.Process == other.Process }

// Witness is the clients that ran while a container was starting. A detached one has exited before the engine tells of that start.
type Witness struct {
	// At is when the first of them were seen, and Latest when the last were.
	At, Latest time.Duration
	clients    []*client
}

// With adds the clients of a forest.
func (w Witness) With(f *Forest) Witness {
	if w.At == 0 {
		w.At = f.Began
	}
	w.Latest, w.clients = f.Began, mergeClients(w.clients, f.clients)
	return w
}

func mergeClients(earlier, later []*client) []*client {
	merged := slices.Clone(earlier)
	for _, k := range later {
		if !slices.ContainsFunc(earlier, k.is) {
			merged = append(merged, k)
		}
	}
	return merged
}

// findClients keeps the top of each chain: docker runs compose as its child, and a rootless podman runs itself again.
func (f *Forest) findClients() {
	for _, facts := range f.engines.Clients {
		n := f.Lookup(facts.Process)
		if n != nil && !n.IsBelowClient() {
			f.clients = append(f.clients, &client{facts, n})
		}
	}
}

// IsBelowClient reports whether its parent is a container client, of which it is then a part.
func (n *Node) IsBelowClient() bool { return n.Parent != nil && ClientCommand(n.Parent.Process) != nil }

func (n *Node) topClient() *Node {
	for n.IsBelowClient() {
		n = n.Parent
	}
	return n
}

// describes reports whether a client's command line is about a container, whenever either of them started.
func (k *client) describes(c *Container, all []*Container) bool {
	switch {
	case k.node.Agent != nil && !k.talksTo(c): // a stranger stays a rival, wherever it seems to point
		return false
	case k.IsCompose:
		return k.runsProjectOf(c) && k.coversServiceOf(c, all)
	case k.Verb == dockercli.Run:
		return k.askedFor(c)
	}
	return slices.ContainsFunc(k.Targets, c.isCalled)
}

func (c *Container) isCalled(name string) bool {
	const shortestID = 3
	isID := len(name) >= shortestID && strings.HasPrefix(c.ID, name)
	return isID || strings.TrimPrefix(name, "/") == c.Name
}

// talksTo is false for a client that has been pointed at another engine.
func (k *client) talksTo(c *Container) bool {
	if k.Address == "" {
		return true
	}
	if len(c.Sockets) == 0 { // Podman, asked by its command
		return filepath.IsAbs(k.Address)
	}
	return slices.Contains(c.Sockets, k.Address)
}

// askedFor reports whether a container is just what a run asked for.
func (k *client) askedFor(c *Container) bool {
	if !isSameImage(k.Targets[0], c.Image) || !k.hasNameOf(c) || !k.hasPortsOf(c) {
		return false
	}
	if len(k.Argv) > 0 && c.Command != nil && !slices.Equal(k.Argv, c.Command) {
		return false
	}
	if c.Interactive != nil && *c.Interactive != k.IsInteractive() {
		return false
	}
	return c.Attached == nil || k.ChoosesStreams() || *c.Attached != k.Detaches()
}

func (k *client) hasNameOf(c *Container) bool { return k.Name() == "" || k.Name() == c.Name }

func (k *client) hasPortsOf(c *Container) bool {
	ports, areAll := k.Ports()
	areUntold := len(c.Asked) == 0 && len(ports) > 0
	return !areAll || areUntold || slices.Equal(ports, c.Asked)
}

// isSameImage allows for the registry and the tag that an engine may add to what was typed.
func isSameImage(typed, told string) bool {
	typed, told = strings.TrimSuffix(typed, ":latest"), strings.TrimSuffix(told, ":latest")
	return typed == told || strings.HasSuffix(told, "/"+typed)
}

func (k *client) runsProjectOf(c *Container) bool {
	switch {
	case c.Compose.Project == "":
		return false
	case k.ComposeProject != "":
		return k.ComposeProject == c.Compose.Project
	case k.ComposeFolder != "":
		return k.ComposeFolder == c.Compose.Folder
	case k.Folder == "":
		return k.node.Agent == nil // a stranger whose folder cannot be read is a rival
	}
	return isWithin(k.Folder, c.Compose.Folder) // compose looks upwards for its file
}

// coversServiceOf reports whether a compose command is about a container of its project.
func (k *client) coversServiceOf(c *Container, all []*Container) bool {
	switch {
	case c.Compose.IsOneOff:
		return k.Verb == dockercli.Run && k.namesServiceOf(c) && k.hasNameOf(c)
	case k.namesServiceOf(c):
		return k.Verb != dockercli.Run
	case k.Verb == dockercli.Attach || k.Verb == dockercli.Exec:
		return false
	}
	return k.StartsDependencies() && mayBeNeeded(c, k.Targets, all)
}

// namesServiceOf is also for a command that names none, and so means them all.
func (k *client) namesServiceOf(c *Container) bool {
	if c.Compose.Service == "" {
		return k.Verb != dockercli.Run || c.Compose.IsOneOff
	}
	return len(k.Targets) == 0 || slices.Contains(k.Targets, c.Compose.Service)
}

// mayBeNeeded is false only if the containers of a project show that some services do not depend on c.
func mayBeNeeded(c *Container, services []string, all []*Container) bool {
	needed := slices.Clone(services)
	for i := 0; i < len(needed); i++ {
		at := slices.IndexFunc(all, func(other *Container) bool {
			return other.Compose.Project == c.Compose.Project && other.Compose.Service == needed[i]
		})
		if at < 0 || all[at].Compose.Needs == nil {
			return true
		}
		for _, service := range all[at].Compose.Needs {
			if !slices.Contains(needed, service) {
				needed = append(needed, service)
			}
		}
	}
	return slices.Contains(needed, c.Compose.Service)
}

// makes reports whether a container that the client describes is the one that it creates, as opposed to one that it only starts.
func (k *client) makes(c *Container) bool {
	return k.Verb == dockercli.Run && (!k.IsCompose || c.Compose.IsOneOff)
}

// attachesTo reports whether the client stays with a container that it describes. Compose leaves a dependency to run alone.
func (k *client) attachesTo(c *Container) bool {
	return k.Relays() && (!k.IsCompose || k.namesServiceOf(c))
}

// AttachedTo returns the running containers that a process would pass a signal on to, as far as can be seen.
func (f *Forest) AttachedTo(n *Node) (attached []*Container) {
	k := f.clientOf(n)
	if k == nil {
		return nil
	}
	for _, c := range f.containers {
		if c.Started.IsZero() || !k.describes(c, f.containers) || !k.attachesTo(c) {
			continue
		}
		if c.Client == k.node && k.makes(c) {
			return []*Container{c}
		}
		isAnothers := c.sighting.Client.PID != 0 || k.lead(c, f.Clock) < -c.ClockError
		if !k.makes(c) || !isAnothers {
			attached = append(attached, c)
		}
	}
	return attached
}

func (f *Forest) clientOf(n *Node) *client {
	if len(f.clients) == 0 || ClientCommand(n.Process) == nil {
		return nil
	}
	top := n.topClient()
	for _, k := range f.clients {
		if k.Process == top.ID {
			return k
		}
	}
	return nil
}
