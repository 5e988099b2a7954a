package containers

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

const podman = "podman"

// desktops are the programs that run Docker in a VM, and the socket of each below the home folder.
var desktops = map[string][]string{
	"com.docker.back": {".docker/desktop/docker.sock", ".docker/run/docker.sock"},
	"OrbStack":        {".orbstack/run/docker.sock"},
	"limactl":         {".colima/default/docker.sock", ".rd/docker.sock"},
}

// running is what a process table shows of engines.
type running struct {
	// sockets has the name of each engine that serves one.
	sockets map[string]string
	// monitored are the containers of this user's Podman.
	monitored map[string]string
}

// findRunning names only sockets whose engine is running, since systemd starts one for whoever connects.
func findRunning(s *proctable.Snapshot) (r running) {
	runtime, me := cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/run/user/"+strconv.Itoa(os.Geteuid())), os.Geteuid()
	add := func(engine, socket string) {
		if path, err := filepath.EvalSymlinks(socket); err == nil {
			if r.sockets == nil {
				r.sockets = map[string]string{}
			}
			r.sockets[path] = cmp.Or(engine, r.sockets[path], path)
		}
	}
	docker := func(socket string) { add("", cmp.Or(chosenSocket(), socket)) }
	for i := range s.Processes {
		p := &s.Processes[i]
		switch name := p.Name[:min(len(p.Name), 15)]; {
		case name != "dockerd" && name != "conmon" && name != podman && name != "com.docker.back" && name != "OrbStack" && name != "limactl" || p.Zombie():
		case name == "dockerd" && p.UID == me && me != 0:
			docker(filepath.Join(runtime, "docker.sock"))
		case name == "dockerd":
			docker("/var/run/docker.sock")
		case p.UID != me:
		case name == podman && slices.Contains(p.Argv, "system") && slices.Contains(p.Argv, "service"):
			if at := slices.IndexFunc(p.Argv, func(arg string) bool { return strings.HasPrefix(arg, "unix://") }); at >= 0 {
				add(podman, strings.TrimPrefix(p.Argv[at], "unix://"))
			} else if me == 0 {
				add(podman, "/run/podman/podman.sock")
			} else {
				add(podman, filepath.Join(runtime, "podman/podman.sock"))
			}
		case fullID().MatchString(model.MonitoredContainer(p)):
			if r.monitored == nil {
				r.monitored = map[string]string{}
			}
			r.monitored[model.MonitoredContainer(p)] = p.ID.String()
		default:
			for _, socket := range desktops[name] {
				docker(filepath.Join(os.Getenv("HOME"), socket))
			}
		}
	}
	return r
}

// chosenSocket is the one that DOCKER_HOST names, if that is local.
func chosenSocket() string {
	if socket, isLocal := strings.CutPrefix(strings.TrimSpace(os.Getenv("DOCKER_HOST")), "unix://"); isLocal {
		return socket
	}
	return ""
}
