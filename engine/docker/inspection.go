package docker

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
	ID, Name     string
	Created      time.Time
	RestartCount int
	ExecIDs      []string
	State        struct {
		Running, Paused       bool
		ExitCode, PID         int
		StartedAt, FinishedAt time.Time
	}
	Config struct {
		Image                   string
		Cmd                     []string
		Labels                  map[string]string
		Tty                     bool
		AttachStdout, OpenStdin *bool
		Healthcheck             struct{ Test []string }
	}
	HostConfig struct {
		NetworkMode, PidMode, IpcMode string
		RestartPolicy                 struct{ Name string }
		PortBindings                  bindings
	}
	NetworkSettings struct {
		Ports    bindings
		Networks map[string]struct{ IPAddress string }
	}
	Mounts []struct{ Type, Source string }
}

type bindings map[string][]struct{ HostPort string }

func (b bindings) tcp() []int {
	ports := []int{}
	for inside, outside := range b {
		for _, binding := range outside {
			port, err := strconv.ParseUint(binding.HostPort, 10, 16)
			if err == nil && port > 0 && !strings.HasSuffix(inside, "/udp") {
				ports = append(ports, int(port))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// hasEnded is false for one that has yet to start.
func (i inspection) hasEnded() bool { return !i.State.Running && i.State.StartedAt.Unix() > 0 }

// started is zero unless it runs.
func (i inspection) started() time.Time {
	switch {
	case !i.State.Running:
		return time.Time{}
	case i.State.StartedAt.Unix() <= 0:
		return i.Created
	}
	return i.State.StartedAt
}

// facts has its times by the engine's own clock.
func (i inspection) facts(engine, id string) model.ContainerFacts {
	policy := i.HostConfig.RestartPolicy.Name
	c := model.ContainerFacts{
		ID: id, Engine: engine, Name: cmp.Or(strings.TrimPrefix(i.Name, "/"), id[:12]), Image: i.Config.Image, Command: i.Config.Cmd,
		Created: i.Created, Started: i.started(), Paused: i.State.Paused, PID: i.State.PID,
		HasRestartPolicy: policy != "" && policy != "no",
		Ports:            i.NetworkSettings.Ports.tcp(), Asked: i.HostConfig.PortBindings.tcp(),
		UsesHostNetwork: i.HostConfig.NetworkMode == "host", Joins: i.joined(),
		Mounts: i.boundFolders(), Compose: i.compose(), Interactive: i.Config.OpenStdin, HasTerminal: i.Config.Tty,
	}
	c.RestartedByPolicy = c.HasRestartPolicy && i.RestartCount > 0 // a start by hand resets the count
	if !c.Started.IsZero() {
		c.Run = c.Started.UnixMilli()
	}
	if i.State.FinishedAt.Unix() > 0 {
		c.Finished = i.State.FinishedAt
	}
	if engine != podman { // which always says false
		c.Attached = i.Config.AttachStdout
	}
	for _, network := range i.NetworkSettings.Networks {
		c.Addresses = append(c.Addresses, network.IPAddress)
	}
	return c
}

func (i inspection) joined() (containers []string) {
	for _, mode := range []string{i.HostConfig.NetworkMode, i.HostConfig.PidMode, i.HostConfig.IpcMode} {
		if other, joins := strings.CutPrefix(mode, "container:"); joins {
			containers = append(containers, other)
		}
	}
	return containers
}

func (i inspection) boundFolders() (folders []string) {
	for _, mount := range i.Mounts {
		if mount.Type != "bind" {
			continue
		}
		folder := mount.Source
		if onHost, isShared := strings.CutPrefix(folder, "/host_mnt/"); isShared { // as Docker Desktop's machine sees it
			folder = "/" + onHost
		}
		folders = append(folders, resolve(folder))
	}
	return folders
}

func (i inspection) compose() model.ComposeFacts {
	const prefix = "com.docker.compose."
	labels := i.Config.Labels
	c := model.ComposeFacts{
		Project: labels[prefix+"project"], Folder: resolve(labels[prefix+"project.working_dir"]),
		Service: labels[prefix+"service"], IsOneOff: strings.EqualFold(labels[prefix+"oneoff"], "true"),
	}
	if needs, isTold := labels[prefix+"depends_on"]; isTold {
		c.Needs = []string{}
		for need := range strings.SplitSeq(needs, ",") { // each is SERVICE:CONDITION:RESTART
			if service, _, _ := strings.Cut(need, ":"); service != "" {
				c.Needs = append(c.Needs, service)
			}
		}
	}
	return c
}

// isHealthCheck reports whether the engine itself runs this command in the container.
func (i inspection) isHealthCheck(argv []string) bool {
	test := i.Config.Healthcheck.Test // a word for the form, and then the command
	return len(test) > 1 && len(argv) >= len(test)-1 && slices.Equal(argv[len(argv)-len(test)+1:], test[1:])
}
