package containers

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
)

var fullID = text.Pattern(`^[0-9a-f]{64}$`)

// inspection is the part of an engine's account of a container that agtree reads. Its environment is not.
type inspection struct {
	ID, Name string
	Created  time.Time
	State    struct {
		Running   bool
		ExitCode  int
		StartedAt time.Time
	}
	Config struct {
		Image                   string
		Cmd                     []string
		Labels                  map[string]string
		AttachStdout, OpenStdin *bool
	}
	HostConfig struct {
		RestartPolicy struct{ Name string }
		PortBindings  bindings
	}
	NetworkSettings struct{ Ports bindings }
	Mounts          []struct{ Type, Source string }
}

type bindings map[string][]struct{ HostPort string }

func (b bindings) tcp() []int {
	ports := []int{}
	for inside, outside := range b {
		for _, binding := range outside {
			if port, err := strconv.ParseUint(binding.HostPort, 10, 16); err == nil && port > 0 && !strings.HasSuffix(inside, "/udp") {
				ports = append(ports, int(port))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// hasEnded is false for one that has yet to start.
func (i inspection) hasEnded() bool { return !i.State.Running && i.State.StartedAt.Unix() > 0 }

func (i inspection) facts(engine, id string) model.ContainerFacts {
	const compose = "com.docker.compose.project"
	c := model.ContainerFacts{
		ID: id, Engine: engine, Name: cmp.Or(strings.TrimPrefix(i.Name, "/"), id[:12]), Image: i.Config.Image, Command: i.Config.Cmd, Created: i.Created,
		Ports: i.NetworkSettings.Ports.tcp(), Asked: i.HostConfig.PortBindings.tcp(), Project: i.Config.Labels[compose], ProjectFolder: i.Config.Labels[compose+".working_dir"],
		Interactive: i.Config.OpenStdin, Restarts: i.HostConfig.RestartPolicy.Name != "" && i.HostConfig.RestartPolicy.Name != "no",
	}
	if i.State.Running {
		if c.Started = i.State.StartedAt; c.Started.Unix() <= 0 {
			c.Started = i.Created
		}
	}
	if engine != podman { // which always says false
		c.Attached = i.Config.AttachStdout
	}
	for _, mount := range i.Mounts {
		if mount.Type == "bind" {
			c.Mounts = append(c.Mounts, mount.Source)
		}
	}
	return c
}
