package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/stage"
)

// relay is a client that logs each signal that it can catch, and so could have passed on.
func relay(name, command string, children ...proc) proc {
	return running(witness(name, children...), strings.Fields(command)...)
}

// caught returns the signals that a witness logged, also if it has died since.
func caught(s *stage.Stage, name string) string {
	events, _ := s.Events(name)
	return strings.Join(events[1:], " ")
}

func wantOnlyKilled(s *stage.Stage, names ...string) {
	s.Helper()
	s.Gone(names...)
	for _, name := range names {
		equal(s, "the signals that "+name+" caught", caught(s, name), "")
	}
}

func inFolder(p proc, folder string) proc { return with(p, func(p *proc) { p.Folder = folder }) }

func withVariable(p proc, variable string) proc {
	return with(p, func(p *proc) { p.Env = append(p.Env, variable) })
}

func TestContainerClients(t *testing.T) {
	folder, _ := os.Getwd() // which every actor has
	project := "project=" + folder
	scenes(t, map[string]func(*stage.Stage){
		"one that is attached to the user's container passes nothing on": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			e.run("mine", "busybox", "-d")
			nextTick()
			s.Start(claude("agent", relay("a", "docker attach mine"), relay("b", "docker container start -ai mine"), relay("c", "docker -H ssh://far attach x")))
			s.Agtree("signal", "TERM", s.Arg("a")).Want(3, "container")
			quickStop(s, s.Arg("agent")).Want(0, "does not stop container mine")
			wantOnlyKilled(s, "a", "b", "c")
			e.changed()
		},
		"compose up has only what it started, and stops nothing itself": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			e.run("db", "postgres", project)
			nextTick()
			s.Start(claude("agent", relay("docker", "docker compose up", relay("plugin", "/usr/lib/docker/cli-plugins/docker-compose compose up"))))
			e.run("web", "app", project, "needs=db")
			equal(s, "the containers", containersOf(s), "web client live")
			quickStop(s, s.Arg("agent")).Want(0, "1 container ended", "does not stop container db")
			wantOnlyKilled(s, "docker", "plugin")
			e.changed("stop web")
		},
		"compose that would abort the user's container goes with its own": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			e.run("db", "postgres", project)
			nextTick()
			s.Start(claude("agent", relay("compose", "docker compose up --exit-code-from web")))
			e.run("web", "app", project)
			quickStop(s, "container:web").Want(0, "does not stop container db")
			wantOnlyKilled(s, "compose")
			e.changed("stop web")
		},
		"what is created after compose has begun to start things is not its own": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("a", "docker compose up")))
			e.run("web", "app", project)
			e.run("debugger", "app", project)
			equal(s, "the containers", containersOf(s), "debugger suspect live, web client live")
		},
		"variables choose a project, and scale starts containers": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", withVariable(client("a", "docker compose scale web=2"), "COMPOSE_FILE=/srv/app/compose.yaml:more.yaml")))
			startWatcher(s, "out")
			e.awaitOpening()
			e.run("web-2", "app", "project=/srv/app", "service=web")
			awaitStored(s, "web-2")
			equal(s, "the containers", containersOf(s), "web-2 client live")
		},
		"a run whose container goes with it is asked like any process": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", relay("a", "docker run busybox")))
			e.run("job", "busybox")
			quickStop(s, s.Arg("agent")).Want(0, "1 container ended")
			equal(s, "whether it was asked", caught(s, "a") != "", true)
		},
		"a run whose container is only a suspect passes nothing on": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", relay("ours", "docker run busybox")), client("theirs", "docker run busybox"))
			e.run("one", "busybox")
			quickStop(s, s.Arg("agent")).Want(0, "1 suspect left")
			wantOnlyKilled(s, "ours")
			e.changed()
		},
		"the database that compose run starts is detached": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("a", "docker compose run --rm web")))
			e.run("db", "postgres", project)
			e.run("job", "app", project, "service=web", "needs=db", "oneoff")
			equal(s, "the containers", containersOf(s), "db client live spared, job client live")
			quickStop(s, s.Arg("agent")).Want(0, "a detached database")
			e.changed("stop job")
		},
		"a second start counts, and so does a cluster of flags": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			e.run("web", "app", project)
			e.run("old", "app", "-d")
			e.end("web")
			e.end("old")
			nextTick()
			s.Start(claude("agent", client("a", "docker compose up -d"), client("b", "docker start old"), client("c", "docker run -dp 8081:80 nginx")))
			startWatcher(s, "out")
			e.awaitOpening()
			e.start("web")
			e.start("old")
			e.run("port", "nginx", "-d", ":8081")
			awaitStored(s, "web", "old", "port")
			s.Kill("a", "b", "c")
			equal(s, "the containers", containersOf(s), "old client live, port client live, web client live")
			equal(s, "the verdict", list(s).Agents[0].Verdict, "live")
		},
		"one that is started again after the plan stays": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("a", "docker run busybox")))
			e.run("job", "busybox")
			equal(s, "the containers", containersOf(s), "job client live")
			restart := func() { at(e.containers[containerID("job")], "State")["StartedAt"] = e.now() }
			e.set(func() { e.onInspect = func() { nextTick(); restart() } })
			quickStop(s, "container:job").Want(0, "started it again")
			e.changed()
		},
		"a folder and a socket behind links are followed": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Write("real/compose.yaml", "")
			s.Must(os.Symlink("real", s.Home+"/link"))
			s.Must(os.Symlink("docker.sock", s.Home+"/link.sock"))
			compose := withVariable(client("a", "docker compose up"), "DOCKER_HOST=unix://"+s.Home+"/link.sock")
			s.Start(claude("agent", inFolder(compose, s.Home+"/link")))
			e.run("web", "app", "project="+s.Home+"/link")
			equal(s, "the containers", containersOf(s), "web client live")
		},
		"what exec leaves running is named": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			e.run("mine", "busybox", "-d")
			nextTick()
			s.Start(claude("agent", client("a", "docker exec -u root mine sleep 777")), client("theirs", "docker exec mine sleep 555"))
			e.exec("mine", "sleep", "777")
			e.exec("mine", "sleep", "666")
			e.exec("mine", "sleep", "555")
			quickStop(s, s.Arg("agent")).Want(0, "sleep 777", "sleep 666", "2 commands left")
			equal(s, "whether the log has an argument", strings.Contains(s.Agtree("log", "--json").Want(0, "execs").Stdout, "sleep 777"), false)
			e.changed()
		},
		"an attached one whose client has gone unseen is a suspect": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			e.run("mcp", "busybox", "-i")
			e.run("detached", "busybox", "-d")
			equal(s, "the containers", containersOf(s), "mcp suspect leftover")
			quickStop(s, "--leftovers").Want(0)
			e.changed()
			quickStop(s, "--leftovers", "--suspects").Want(0, "1 container ended")
			e.changed("stop mcp")
		},
	})
}

func TestEngines(t *testing.T) {
	folder, _ := os.Getwd()
	doctor := func(s *stage.Stage, variables ...string) stage.Result {
		argv := append([]string{"env", "-u", "DOCKER_HOST"}, variables...)
		return s.Begin(s.Command(append(argv, "agtree", "doctor")...))()
	}
	plays := map[string]func(*stage.Stage){
		"a container that cannot be described is a doubt, and hides no other": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			e.set(func() { e.broken = "broken" })
			e.run("broken", "app", "-d")
			s.Start(claude("agent", client("a", "docker run busybox")))
			e.run("job", "busybox")
			equal(s, "the containers", containersOf(s), "job client live")
			s.Agtree("ls", "--json").Want(0, `"engine"`, "could not describe it")
			quickStop(s, s.Arg("agent")).Want(0, "1 container ended")
		},
		"Docker Desktop's name for a mount is understood": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent"))
			e.run("mounted", "app", "-d", "mount=/host_mnt"+folder+"/src")
			equal(s, "the containers", containersOf(s), "mounted suspect live")
		},
		"a context names an engine": func(s *stage.Stage) {
			e := startEngineAt(s, "docker", s.Home+"/near.sock")
			const meta = `{"Name":%q,"Metadata":{},"Endpoints":{"docker":{"Host":%q,"SkipTLSVerify":false}}}`
			s.Write(".docker/contexts/meta/1/meta.json", fmt.Sprintf(meta, "near", "unix://"+s.Home+"/near.sock"))
			s.Write(".docker/contexts/meta/2/meta.json", fmt.Sprintf(meta, "far", "ssh://far"))
			s.Start(claude("agent", client("a", "docker --context near run busybox"), client("b", "docker -c far run nginx")))
			e.run("job", "busybox")
			e.run("theirs", "nginx", "-d")
			equal(s, "the containers", containersOf(s), "job client live")
		},
	}
	for _, ahead := range []time.Duration{-time.Hour, -300 * time.Millisecond, time.Hour} {
		plays[fmt.Sprint("a clock that is off by ", ahead, " changes nothing")] = func(s *stage.Stage) {
			e := startEngine(s, "docker")
			e.set(func() { e.ahead = ahead })
			e.run("db", "postgres", "project="+folder)
			nextTick()
			s.Start(claude("agent", client("a", "docker compose up")))
			e.run("web", "app", "project="+folder)
			equal(s, "the containers", containersOf(s), "web client live")
		}
	}
	for socket, program := range map[string]string{".config/colima/default": "limactl", "lima/work": "limactl", ".orbstack/run": "OrbStack Helper"} {
		plays["the engine in "+socket+" is found"] = func(s *stage.Stage) {
			socket := s.Home + "/" + socket + "/docker.sock"
			startEngineAt(s, "docker", socket)
			doctor(s, "COLIMA_HOME="+s.Home+"/lima").Want(0, "no Docker engine")
			s.Start(proc{Name: "desktop", Title: program})
			doctor(s, "COLIMA_HOME="+s.Home+"/lima").Want(0, "the engine at "+socket)
		}
	}
	scenes(t, plays)
}

func TestQuietContainers(t *testing.T) {
	// leave has an agent start each container by a client of its own, and crash. Only the attached client stays.
	leave := func(s *stage.Stage, e *replay, containers map[string][]string) {
		var clients []proc
		for name, words := range containers {
			flags := regexp.MustCompile(`:(\d+)`).ReplaceAllString(strings.Join(words, " "), "-p $1:80")
			clients = append(clients, client(name, "docker run --name "+name+" "+flags+" busybox"))
		}
		s.Start(claude("agent", clients...))
		startWatcher(s, "out")
		e.awaitOpening()
		for name, words := range containers {
			e.run(name, "busybox", words...)
			awaitStored(s, name)
			if words[0] == "-d" {
				s.Kill(name)
			}
		}
		s.Kill("agent")
	}
	scenes(t, map[string]func(*stage.Stage){
		"the stock rule takes those that do nothing": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			leave(s, e, map[string][]string{"mcp": {"-i"}, "port": {"-d", ":8080"}, "busy": {"-d"}, "sending": {"-d"}, "fed": {"-d"}})
			e.use("port", usage{cpu: time.Microsecond, received: 1}) // as from its network's broadcasts
			e.use("busy", usage{cpu: time.Second})
			e.use("sending", usage{sent: 60})
			e.use("fed", usage{received: 1 << 20})
			configure(s, rule("leftover quiet:1s", "stop"))
			e.awaitEnd("mcp")
			e.awaitEnd("port")
			e.changed("stop mcp", "stop port")
			s.Agtree("why", "container:busy", "--json").Want(0, "quiet_since")
		},
		"clean takes an idle one that publishes a port": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			leave(s, e, map[string][]string{"port": {"-d", ":8080"}, "used": {"-d", ":8081"}, "plain": {"-d"}})
			e.use("used", usage{sent: 60})
			s.Await("it to be safe", func() bool {
				return strings.Contains(s.Agtree("clean", "--yes").Want(0, "container plain was left by claude").Stdout, "Stopped 1 container")
			})
			e.changed("stop port")
		},
		"whoever is inside one protects it, although nothing moves": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			leave(s, e, map[string][]string{"attached": {"-d"}, "entered": {"-d"}, "joined": {"-d"}, "plain": {"-d"}})
			s.Start(client("user", "docker attach attached"))
			e.exec("entered", "sh") // as an editor does, with no client
			e.run("sidecar", "debug", "-d", "joins=joined")
			s.Agtree("stop", "-n", "--leftovers").Want(0, "container attached is in use by docker", "in use by container sidecar")
			configure(s, rule("leftover quiet:1s", "stop"))
			e.awaitEnd("plain")
			(&watcher{Stage: s, name: "out"}).see("container attached is in use", "runs in container entered", "container joined is in use")
			e.changed("stop plain")
		},
		"traffic protects a published port from any rule": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			leave(s, e, map[string][]string{"port": {"-d", ":8080"}, "plain": {"-d"}})
			e.use("port", usage{sent: 60})
			configure(s, rule("leftover", "stop"))
			e.awaitEnd("plain")
			(&watcher{Stage: s, name: "out"}).see("publishes a port, and has not been seen without traffic")
			e.changed("stop plain")
		},
		"a client protects a published port, although it is silent": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			leave(s, e, map[string][]string{"port": {"-d", ":8080"}})
			s.Start(listening(proc{Name: "docker-proxy"}, "127.0.0.1:8080"))
			detach(s, "exec "+python(s, "user", `held = socket.create_connection(("127.0.0.1", 8080)); ready(); idle()`))
			user := awaitProgram(s, "user")
			configure(s, rule("leftover quiet:1s", "stop"))
			(&watcher{Stage: s, name: "out"}).see("container port is in use")
			e.changed()
			user.kill()
			e.awaitEnd("port")
		},
	})
}
