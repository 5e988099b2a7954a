package e2e

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agtree/agtree/dev/stage"
)

//go:embed testdata/engines/*.json
var recordings embed.FS

type object = map[string]any

// replay is an engine that answers with what a real one did, about containers of a test's choosing.
type replay struct {
	*stage.Stage
	brand string

	mutex sync.Mutex
	// containers and execs have what is said of each, and counters what each container has used, by their ids.
	containers, execs map[string]object
	counters          map[string]*counters
	// changes has each request that would change a container.
	changes   []string
	streams   []chan string
	listings  int
	onInspect func()
	// These are its faults. broken names a container that it cannot describe, and ahead is the error of its clock.
	hangs, refusesStops, vanishes, hasNoStats bool
	broken                                    string
	ahead                                     time.Duration
}

// counters has what a container has used, and what it adds to that between two samples.
type counters struct{ total, step usage }

type usage struct {
	cpu            time.Duration
	sent, received int
}

func (e *replay) recorded(part string) (o object) {
	var all map[string]json.RawMessage
	text, _ := recordings.ReadFile("testdata/engines/" + e.brand + ".json")
	e.Must(json.Unmarshal(text, &all))
	e.Must(json.Unmarshal(all[part], &o))
	return o
}

// at returns the object that some keys lead to.
func at(o object, keys ...string) object {
	for _, key := range keys {
		o = o[key].(object)
	}
	return o
}

func containerID(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }

// startEngine serves the stage's DOCKER_HOST.
func startEngine(s *stage.Stage, brand string) *replay {
	return startEngineAt(s, brand, s.Home+"/docker.sock")
}

func startEngineAt(s *stage.Stage, brand, socket string) *replay {
	e := &replay{Stage: s, brand: brand, containers: map[string]object{}, execs: map[string]object{}, counters: map[string]*counters{}}
	s.Must(os.MkdirAll(filepath.Dir(socket), 0o700))
	listener, err := net.Listen("unix", socket)
	s.Must(err)
	go func() { _ = (&http.Server{Handler: e, ReadHeaderTimeout: time.Minute}).Serve(listener) }()
	return e
}

func (e *replay) set(change func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	change()
}

func (e *replay) now() string { return time.Now().Add(e.ahead).Format(time.RFC3339Nano) }

// run creates and starts a container. The words are -i, -d, :PORT, restart, mount=FOLDER and joins=NAME,
// and for compose project=FOLDER followed by any of service=NAME, needs=NAME and oneoff.
func (e *replay) run(name, image string, words ...string) {
	const label = "com.docker.compose."
	c := e.recorded("inspected")
	config, host, ports := at(c, "Config"), at(c, "HostConfig"), object{}
	c["Id"], c["Name"], c["Created"], c["Mounts"] = containerID(name), "/"+name, e.now(), nil
	config["Image"], config["Cmd"] = image, nil
	config["OpenStdin"], config["AttachStdout"] = slices.Contains(words, "-i"), !slices.Contains(words, "-d")
	for _, word := range words {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "-i", "-d":
		case "restart":
			host["RestartPolicy"] = object{"Name": "always"}
		case "mount":
			c["Mounts"] = []object{{"Type": "bind", "Source": value}}
		case "joins":
			host["PidMode"] = "container:" + containerID(value)
		case "project":
			labels := e.recorded("compose_labels")
			labels[label+"project.working_dir"], labels[label+"service"], labels[label+"depends_on"] = value, name, ""
			config["Labels"] = labels
		case "service":
			at(config, "Labels")[label+"service"] = value
		case "needs":
			at(config, "Labels")[label+"depends_on"] = value + ":service_started:false"
		case "oneoff":
			at(config, "Labels")[label+"oneoff"] = "True"
		default:
			ports["80/tcp"] = []object{{"HostPort": strings.TrimPrefix(word, ":")}}
		}
	}
	host["PortBindings"], at(c, "NetworkSettings")["Ports"] = ports, ports
	at(c, "State")["StartedAt"] = e.now()
	e.set(func() {
		e.containers[containerID(name)], e.counters[containerID(name)] = c, &counters{}
		e.announce(containerID(name), "create", "connect", "start")
	})
}

// start starts a container that has ended.
func (e *replay) start(name string) {
	e.set(func() {
		state := at(e.containers[containerID(name)], "State")
		state["Running"], state["StartedAt"] = true, e.now()
		e.announce(containerID(name), "connect", "start")
	})
}

func (e *replay) end(name string) { e.set(func() { e.finish(containerID(name)) }) }

func (e *replay) finish(id string) {
	state := at(e.containers[id], "State")
	state["Running"], state["FinishedAt"] = false, e.now()
	e.announce(id, "die")
}

func (e *replay) announce(id string, actions ...string) {
	for _, stream := range e.streams {
		for _, action := range actions {
			event, err := json.Marshal(at(e.recorded("events"), action))
			e.Must(err)
			stream <- strings.ReplaceAll(string(event), at(e.recorded("events"), "start", "Actor")["ID"].(string), id)
		}
	}
}

// exec starts a command inside a container.
func (e *replay) exec(name string, argv ...string) {
	id, told := containerID(strings.Join(argv, " ")), e.recorded("exec")
	at(told, "ProcessConfig")["entrypoint"], at(told, "ProcessConfig")["arguments"] = argv[0], argv[1:]
	e.set(func() {
		c := e.containers[containerID(name)]
		ids, _ := c["ExecIDs"].([]string)
		c["ExecIDs"], e.execs[id] = append(ids, id), told
	})
}

// use has a container use so much more at each sample.
func (e *replay) use(name string, step usage) {
	e.set(func() { e.counters[containerID(name)].step = step })
}

func (e *replay) awaitEnd(name string) {
	e.Helper()
	e.Await("container "+name+" to end", func() (hasEnded bool) {
		e.set(func() { hasEnded = at(e.containers[containerID(name)], "State")["Running"] == false })
		return hasEnded
	})
}

func (e *replay) awaitStream() {
	e.Await("a stream of events", func() (has bool) {
		e.set(func() { has = len(e.streams) > 0 })
		return has
	})
}

// awaitOpening waits for a watcher's first two listings, before its stream and with it. It then asks only after an event.
func (e *replay) awaitOpening() {
	e.awaitStream()
	e.Await("the listing that goes with the stream", func() (has bool) {
		e.set(func() { has = e.listings >= 2 })
		return has
	})
}

func (e *replay) breakStreams() {
	e.set(func() {
		for _, stream := range e.streams {
			close(stream)
		}
		e.streams = nil
	})
}

// changed checks which containers have had a request that changes them.
func (e *replay) changed(names ...string) {
	e.Helper()
	var got []string
	e.set(func() { got = slices.Compact(slices.Sorted(slices.Values(e.changes))) })
	equal(e.Stage, "what was asked to change", strings.Join(got, ", "), strings.Join(names, ", "))
}

func (e *replay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, isVersioned := strings.CutPrefix(r.URL.Path, "/v1.41")
	stream, hangs := make(chan string, 64), false
	e.set(func() {
		if hangs = e.hangs; path == "/events" {
			e.streams = append(e.streams, stream)
		}
	})
	switch w.Header().Set("Api-Version", "1.41"); {
	case hangs:
		<-r.Context().Done()
	case path == "/_ping":
	case !isVersioned:
		http.Error(w, "this version is not served", http.StatusBadRequest)
	case path == "/events":
		for event := range stream {
			_, _ = fmt.Fprintln(w, event)
			w.(http.Flusher).Flush()
		}
	default:
		e.set(func() {
			status, answer := e.answer(r.Method, strings.Split(path, "/")[1:])
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(answer)
		})
	}
}

func (e *replay) answer(method string, path []string) (int, any) {
	switch {
	case path[0] == "info":
		info := e.recorded("info")
		info["SystemTime"] = e.now()
		return http.StatusOK, info
	case path[0] == "exec":
		return http.StatusOK, e.execs[path[1]]
	case path[1] == "json":
		return http.StatusOK, e.listing()
	case method == http.MethodGet:
		return e.tellOf(path[1], path[2])
	}
	return e.change(path[1], path[2])
}

func (e *replay) failure(part string) (int, any) {
	return int(e.recorded(part)["status"].(float64)), e.recorded(part)
}

func (e *replay) listing() []object {
	e.listings++
	list := []object{}
	for id, c := range e.containers {
		if entry := e.recorded("listed"); at(c, "State")["Running"] == true {
			entry["Id"], list = id, append(list, entry)
		}
	}
	return list
}

func (e *replay) tellOf(id, what string) (int, any) {
	switch {
	case e.containers[id] == nil:
		return e.failure("unknown")
	case id == containerID(e.broken), what == "stats" && e.hasNoStats:
		return http.StatusInternalServerError, object{"message": "RWLayer of container is unexpectedly nil"}
	case what == "stats":
		return http.StatusOK, e.sample(e.counters[id])
	}
	if e.onInspect != nil {
		e.onInspect()
	}
	return http.StatusOK, e.containers[id]
}

func (e *replay) sample(c *counters) object {
	c.total = usage{c.total.cpu + c.step.cpu, c.total.sent + c.step.sent, c.total.received + c.step.received}
	stats := e.recorded("stats")
	at(stats, "cpu_stats", "cpu_usage")["total_usage"] = c.total.cpu
	stats["networks"] = object{"eth0": object{"tx_bytes": c.total.sent, "rx_bytes": c.total.received}}
	return stats
}

func (e *replay) change(id, verb string) (int, any) {
	c := e.containers[id]
	if c == nil {
		return e.failure("unknown")
	}
	e.changes = append(e.changes, verb+" "+c["Name"].(string)[1:])
	switch {
	case e.vanishes:
		return e.failure("unknown")
	case e.refusesStops:
		return http.StatusForbidden, object{"message": "denied by a plugin"}
	case at(c, "State")["Running"] == false:
		return e.failure(verb + "_ended")
	}
	e.finish(id)
	return http.StatusNoContent, nil
}
