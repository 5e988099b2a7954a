package e2e

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agtree/agtree/internal/dev/stage"
)

//go:embed testdata/engines/*.json
var recordings embed.FS

type object = map[string]any

// replay is an engine that answers with what a real one did, about containers of a test's choosing.
type replay struct {
	*stage.Stage
	brand string

	mutex      sync.Mutex
	containers map[string]object
	// changes has each request that would change a container.
	changes   []string
	streams   []chan string
	listings  int
	onInspect func()
	// hangs, refusesStops and vanishes are its faults.
	hangs, refusesStops, vanishes bool
}

func (e *replay) recorded(part string) (o object) {
	var all map[string]json.RawMessage
	text, _ := recordings.ReadFile("testdata/engines/" + e.brand + ".json")
	e.Must(json.Unmarshal(text, &all))
	e.Must(json.Unmarshal(all[part], &o))
	return o
}

func containerID(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }

// startEngine serves the stage's DOCKER_HOST.
func startEngine(s *stage.Stage, brand string) *replay {
	e := &replay{Stage: s, brand: brand, containers: map[string]object{}}
	listener, err := net.Listen("unix", s.Home+"/docker.sock")
	s.Must(err)
	go func() { _ = (&http.Server{Handler: e, ReadHeaderTimeout: time.Minute}).Serve(listener) }()
	return e
}

func (e *replay) set(change func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	change()
}

// run creates and starts a container as `run` with these words would: -i, -d, :PORT, restart, or a folder for compose.
func (e *replay) run(name, image string, words ...string) {
	c, now := e.recorded("inspected"), time.Now().Format(time.RFC3339Nano)
	config, host := c["Config"].(object), c["HostConfig"].(object)
	c["Id"], c["Name"], c["Created"], c["State"].(object)["StartedAt"], c["Mounts"] = containerID(name), "/"+name, now, now, nil
	config["Image"], config["OpenStdin"], config["AttachStdout"] = image, slices.Contains(words, "-i"), !slices.Contains(words, "-d")
	ports := object{}
	for _, word := range words {
		switch {
		case word[0] == ':':
			ports["80/tcp"] = []object{{"HostPort": word[1:]}}
		case word[0] == '/':
			config["Labels"] = object{"com.docker.compose.project": "app", "com.docker.compose.project.working_dir": word}
		case word == "restart":
			host["RestartPolicy"] = object{"Name": "always"}
		}
	}
	host["PortBindings"], c["NetworkSettings"].(object)["Ports"] = ports, ports
	e.set(func() {
		e.containers[containerID(name)] = c
		for _, stream := range e.streams {
			stream <- fmt.Sprintf(`{"Type":"container","Action":"create","Actor":{"ID":%q}}`, containerID(name))
		}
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
	stream, hangs := make(chan string, 16), false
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
			status, answer := e.answer(r.Method, strings.Split(path, "/")[2:])
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(answer)
		})
	}
}

func (e *replay) answer(method string, path []string) (int, any) {
	failure := func(part string) (int, any) { return int(e.recorded(part)["status"].(float64)), e.recorded(part) }
	if path[0] == "json" {
		e.listings++
		list := []object{}
		for id, c := range e.containers {
			if entry := e.recorded("listed"); c["State"].(object)["Running"] == true {
				entry["Id"], list = id, append(list, entry)
			}
		}
		return http.StatusOK, list
	}
	c := e.containers[path[0]]
	if c != nil && method != http.MethodGet {
		e.changes = append(e.changes, path[len(path)-1]+" "+c["Name"].(string)[1:])
	}
	switch {
	case c == nil || e.vanishes && method != http.MethodGet:
		return failure("unknown")
	case path[1] == "json":
		if e.onInspect != nil {
			e.onInspect()
		}
		return http.StatusOK, c
	case path[1] == "stats":
		return http.StatusOK, e.recorded("stats")
	case e.refusesStops:
		return http.StatusForbidden, object{"message": "denied by a plugin"}
	case c["State"].(object)["Running"] == false:
		return failure(path[1] + "_ended")
	}
	c["State"].(object)["Running"] = false
	return http.StatusNoContent, nil
}
