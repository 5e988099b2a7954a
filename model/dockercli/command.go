// Package dockercli reads the command lines of docker, podman and their compose.
package dockercli

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/model/getopt"
)

// The variables that point a client at an engine.
const (
	HostVariable    = "DOCKER_HOST"
	ContextVariable = "DOCKER_CONTEXT"
	ConfigVariable  = "DOCKER_CONFIG"
)

// The variables that choose a compose project, where no flag does.
const (
	FileVariable    = "COMPOSE_FILE"
	ProjectVariable = "COMPOSE_PROJECT_NAME"
)

// Verb is what a client was told to do.
type Verb string

// The verbs that start a container, or reach into one that runs.
const (
	Run     Verb = "run"
	Up      Verb = "up"
	Start   Verb = "start"
	Restart Verb = "restart"
	Scale   Verb = "scale"
	Attach  Verb = "attach"
	Exec    Verb = "exec"
)

// Command is a client's command line.
type Command struct {
	Verb      Verb
	IsCompose bool
	// Targets are what it names: containers, compose's services, or the image that it runs.
	Targets []string
	// Argv is what it runs inside a container.
	Argv []string

	// global are the flags before the verb, and flags those after it.
	global, flags getopt.Flags
}

// Parse returns nil for any other program, and for any other verb.
func Parse(argv []string) *Command {
	if len(argv) > 1 && strings.HasPrefix(path.Base(argv[0]), "python") {
		argv = argv[1:]
	}
	if len(argv) < 2 || !slices.Contains(programs, path.Base(argv[0])) {
		return nil
	}
	c := &Command{IsCompose: strings.HasSuffix(argv[0], "compose")}
	args := c.readVerb(argv[1:])
	grammar, isKnown := engineVerbs[c.Verb]
	if c.IsCompose {
		grammar, isKnown = composeVerbs[c.Verb]
	}
	if !isKnown {
		return nil
	}
	if c.Verb != Run && c.Verb != Exec {
		c.flags, c.Targets = grammar.Mixed(args)
		for i, target := range c.Targets {
			c.Targets[i], _, _ = strings.Cut(target, "=") // as in `scale web=2`
		}
		return c
	}
	c.flags, args = grammar.Leading(args)
	if len(args) == 0 {
		return nil
	}
	c.Targets, c.Argv = args[:1], args[1:]
	return c
}

// readVerb returns the words after the verb.
func (c *Command) readVerb(args []string) []string {
	for {
		flags, rest := globalGrammar.Leading(args)
		c.global = append(c.global, flags...)
		if len(rest) == 0 {
			return nil
		}
		args = rest[1:]
		switch word := rest[0]; word {
		case "compose":
			c.IsCompose = true
		case "container": // as in `docker container run`
		default:
			c.Verb = Verb(word)
			return args
		}
	}
}

// Host returns the address of the engine that its flags name, or "".
func (c *Command) Host() string { return c.global.Value("-H", "--host", "--url") }

// Context returns the name of the context that its flags choose, or "".
func (c *Command) Context() string { return c.global.Value("-c", "--context") }

// Config returns the folder of settings that its flags name, or "".
func (c *Command) Config() string { return c.global.Value("--config") }

// Project returns the name that it gives to a compose project, or "".
func (c *Command) Project() string { return c.global.Value("-p", "--project-name") }

// ProjectFolder returns the folder that it gives to a compose project, as it was typed, or "".
func (c *Command) ProjectFolder() string {
	folder := c.global.Value("--project-directory")
	if file := c.global.Value("-f", "--file"); file != "" {
		return cmp.Or(folder, path.Dir(file))
	}
	return folder
}

// Detaches reports whether it exits while what it has started runs on.
func (c *Command) Detaches() bool {
	switch c.Verb {
	case Start:
		return !c.flags.Has("-a", "--attach", "-i", "--interactive")
	case Restart, Scale:
		return true
	case Up:
		return c.flags.Has("-d", "--detach", "--wait", "--no-start")
	}
	return c.flags.Has("-d", "--detach")
}

// Relays reports whether it passes a signal such as SIGTERM on to a container, or stops one in answer to it.
func (c *Command) Relays() bool { return c.Verb != Exec && !c.Detaches() }

// Starts reports whether it can start a container.
func (c *Command) Starts() bool {
	return c.Verb != Attach && c.Verb != Exec && !c.flags.Has("--no-start")
}

// IsInteractive reports whether it passes its stdin on.
func (c *Command) IsInteractive() bool {
	return c.flags.Has("-i", "--interactive") || (c.IsCompose && !c.Detaches())
}

// ChoosesStreams reports whether a run says which of the container's streams it attaches to.
func (c *Command) ChoosesStreams() bool { return c.flags.Has("-a", "--attach") }

// StartsDependencies reports whether compose also starts the services that its targets need.
func (c *Command) StartsDependencies() bool { return c.Verb != Restart && !c.flags.Has("--no-deps") }

// Watches reports whether compose restarts its services when their files change.
func (c *Command) Watches() bool { return c.Verb == Up && c.flags.Has("-w", "--watch") }

// Aborts reports whether compose stops all its containers when one of them ends.
func (c *Command) Aborts() bool {
	return c.flags.Has("--abort-on-container-exit", "--abort-on-container-failure") || c.flags.Value("--exit-code-from") != ""
}

// Name returns the name that a run gives to its container, or "".
func (c *Command) Name() string { return c.flags.Value("--name") }

// Ports returns the TCP ports of this machine that a run asks for, in order. They are not all if it leaves any to the engine.
func (c *Command) Ports() (ports []int, areAll bool) {
	areAll = !c.flags.Has("-P", "--publish-all")
	for _, written := range c.flags.Values("-p", "--publish") {
		parts := strings.Split(written, ":")
		if len(parts) < 2 || strings.HasSuffix(written, "/udp") {
			areAll = false
			continue
		}
		port, err := strconv.Atoi(parts[len(parts)-2])
		if err != nil { // a range
			areAll = false
			continue
		}
		ports = append(ports, port)
	}
	slices.Sort(ports)
	return slices.Compact(ports), areAll
}

// Monitored returns the id of the container that Podman's conmon, with these arguments, looks after, or "".
func Monitored(argv []string) string {
	flags, _ := getopt.Syntax{Short: "c", Long: []string{"--cid"}}.Mixed(argv)
	if flags.Has("-e", "--exec") {
		return ""
	}
	return flags.Value("-c", "--cid")
}
