package docker

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/dockercli"
	"github.com/agtree/agtree/proctable"
)

const podman = "podman"

// Variables are those by which agtree finds the user's engines.
var Variables = []string{dockercli.HostVariable, dockercli.ConfigVariable, "COLIMA_HOME"}

// endpoint is a way to one engine.
type endpoint struct {
	// socket holds no symbolic link. It is "" for Podman's command.
	socket string
	name   string
	// isNative means that the engine is known to run on this kernel, and so by this clock.
	isNative bool
	// isGuess means that nothing shows that an engine serves this very socket.
	isGuess bool
}

// running is what a process table shows of engines.
type running struct {
	// endpoints are by their sockets.
	endpoints map[string]endpoint
	hasDocker bool
	// monitored has the monitor of each container of this user's Podman.
	monitored map[string]string
}

// finder names only sockets whose engine is running, since systemd starts one for whoever connects.
type finder struct {
	contexts     []string
	contextsRead time.Time
	served       map[string]service
}

// service is whether a socket was served, when that was last checked.
type service struct {
	isServed bool
	checked  time.Time
}

func (f *finder) find(s *proctable.Snapshot) running {
	r := running{endpoints: map[string]endpoint{}, monitored: map[string]string{}}
	user := os.Geteuid()
	for i := range s.Processes {
		if p := &s.Processes[i]; !p.Zombie() {
			r.addEngine(p, p.UID == user)
		}
	}
	if time.Since(f.contextsRead) > staleAfter {
		f.contexts, f.contextsRead = contextSockets(), time.Now()
	}
	for _, socket := range append(chosenSockets(), f.contexts...) {
		socket, err := filepath.EvalSymlinks(socket)
		if _, isKnown := r.endpoints[socket]; err == nil && !isKnown && f.isServed(s, socket, r.hasDocker) {
			r.add(socket, endpoint{isGuess: true})
		}
	}
	return r
}

func (r *running) addEngine(p *proctable.Process, isOwn bool) {
	monitored := model.MonitoredContainer(p)
	switch {
	case p.Name == "dockerd" && isOwn && p.UID != 0:
		r.addDocker(endpoint{isNative: true}, filepath.Join(runtimeFolder(), "docker.sock"))
	case p.Name == "dockerd":
		r.addDocker(endpoint{isNative: true}, "/var/run/docker.sock")
	case !isOwn:
	case p.Name == podman && slices.Contains(p.Argv, "system") && slices.Contains(p.Argv, "service"):
		r.add(podmanSocket(p.Argv), endpoint{name: podman, isNative: true})
	case monitored != "" && fullID().MatchString(monitored):
		r.monitored[monitored] = p.ID.String()
	case strings.HasPrefix(p.Name, "com.docker.back"):
		r.addDocker(endpoint{isGuess: true}, inHome(".docker/desktop/docker.sock"), inHome(".docker/run/docker.sock"))
	case strings.HasPrefix(p.Name, "OrbStack"): // with no window, there is only OrbStack Helper
		r.addDocker(endpoint{isGuess: true}, inHome(".orbstack/run/docker.sock"))
	case p.Name == "limactl":
		r.addDocker(endpoint{isGuess: true}, append(colimaSockets(), inHome(".rd/docker.sock"))...)
	}
}

// addDocker adds the usual sockets of an engine that runs, unless DOCKER_HOST replaces them.
func (r *running) addDocker(e endpoint, usual ...string) {
	r.hasDocker = true
	if chosen := chosenSockets(); len(chosen) > 0 {
		e, usual = endpoint{}, chosen
	}
	for _, socket := range usual {
		r.add(socket, e)
	}
}

func (r *running) add(socket string, e endpoint) {
	socket, err := filepath.EvalSymlinks(socket)
	if err == nil && r.endpoints[socket].name != podman {
		e.socket, e.name = socket, cmp.Or(e.name, socket)
		r.endpoints[socket] = e
	}
}

// isServed reports whether connecting to a socket would reach an engine that runs already.
func (f *finder) isServed(s *proctable.Snapshot, socket string, hasDocker bool) bool {
	if runtime.GOOS == "darwin" {
		return true // nothing there starts an engine on demand
	}
	was := f.served[socket]
	if age := time.Since(was.checked); age < staleAfter || (was.isServed && age < followedFor) {
		return was.isServed
	}
	server, isListening := proctable.ListenerOn(s, socket)
	isServed := isListening && hasDocker // root's dockerd cannot be seen to hold it
	if server != nil {
		isServed = server.Name != "systemd"
	}
	if f.served == nil {
		f.served = map[string]service{}
	}
	f.served[socket] = service{isServed, time.Now()}
	return isServed
}

// chosenSockets has the one that DOCKER_HOST names, if that is local.
func chosenSockets() []string {
	if socket, isLocal := localSocket(os.Getenv(dockercli.HostVariable)); isLocal {
		return []string{socket}
	}
	return nil
}

func localSocket(address string) (socket string, isLocal bool) {
	return strings.CutPrefix(strings.TrimSpace(address), "unix://")
}

func podmanSocket(argv []string) string {
	for _, arg := range argv {
		if socket, isLocal := localSocket(arg); isLocal {
			return socket
		}
	}
	if os.Geteuid() == 0 {
		return "/run/podman/podman.sock"
	}
	return filepath.Join(runtimeFolder(), "podman/podman.sock")
}

// colimaSockets has one for each profile.
func colimaSockets() (sockets []string) {
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), inHome(".config"))
	for _, folder := range []string{os.Getenv("COLIMA_HOME"), inHome(".colima"), filepath.Join(config, "colima")} {
		profiles, _ := os.ReadDir(folder)
		for _, profile := range profiles {
			sockets = append(sockets, filepath.Join(folder, profile.Name(), "docker.sock"))
		}
	}
	return sockets
}

func inHome(path string) string { return filepath.Join(os.Getenv("HOME"), path) }

func runtimeFolder() string {
	return cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/run/user/"+strconv.Itoa(os.Geteuid()))
}
