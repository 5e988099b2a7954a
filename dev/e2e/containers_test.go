package e2e

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

func client(name, command string) proc { return running(proc{Name: name}, strings.Fields(command)...) }

// containersOf returns each listed container as "NAME EVIDENCE MARK", with "spared" if it is.
func containersOf(s *stage.Stage) string {
	type owner struct {
		Containers []struct {
			Name, Evidence, Mark string
			Spared               bool
		}
	}
	var l struct{ Agents, Leftovers []owner }
	s.Agtree("ls", "--json").Want(0).JSON(&l)
	var all []string
	for _, o := range slices.Concat(l.Agents, l.Leftovers) {
		for _, c := range o.Containers {
			all = append(all, strings.TrimSpace(strings.Join([]string{c.Name, c.Evidence, c.Mark, map[bool]string{true: "spared"}[c.Spared]}, " ")))
		}
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func quickStop(s *stage.Stage, args ...string) stage.Result {
	return s.Agtree(slices.Concat([]string{"stop", "--yes"}, quick, args)...)
}

// awaitStored waits until it is on disk whose some containers are.
func awaitStored(s *stage.Stage, names ...string) {
	for _, name := range names {
		s.Await(name+" to be stored", func() bool {
			text, _ := s.Command("sh", "-c", "cat .local/state/agtree/seen/*").Output()
			return strings.Contains(string(text), containerID(name))
		})
	}
}

func TestContainers(t *testing.T) {
	const attached = "docker run -i --rm busybox httpd -f"
	folder, _ := os.Getwd() // which every actor has
	plays := map[string]func(*stage.Stage){
		"a rival with the same command makes suspects, for good": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("ours", attached)), client("theirs", attached))
			e.run("one", "busybox", "-i")
			equal(s, "the containers", containersOf(s), "one suspect live")
			s.Kill("theirs")
			quickStop(s, s.Arg("agent")).Want(0, "1 suspect left")
			e.changed()
		},
		"two agents with the same server each keep their own": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("first", client("a", attached)))
			e.run("one", "busybox", "-i")
			nextTick()
			s.Start(claude("second", client("b", attached)))
			e.run("two", "busybox", "-i")
			quickStop(s, "--force", s.Arg("second")).Want(0, "1 container ended")
			e.changed("kill two")
		},
		"a detached one is known by its event, also after a broken stream, and outlives a crash": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("a", "docker run -d -p 8080:80 busybox"), client("b", "docker run -d postgres:17"), client("c", "docker run -d --restart always nginx")))
			w := startWatcher(s, "out")
			e.awaitStream()
			e.breakStreams()
			e.awaitStream()
			e.run("web", "busybox", "-d", ":8080")
			e.run("db", "postgres:17", "-d")
			e.run("proxy", "nginx", "-d", "restart")
			e.run("theirs", "busybox", "-d", ":8081")
			awaitStored(s, "web", "db", "proxy")
			s.Must(w.cmd.Process.Kill())
			s.Kill("agent", "a", "b", "c")
			equal(s, "the containers", containersOf(s), "db client leftover spared, proxy client leftover spared, web client leftover")
			t := console(s)
			t.See(`container web +busybox +:8080 +from claude`)
			t.Type("/:8080\r")
			t.See(`x stops 1 container`)
			t.Type("x")
			t.See(`1 container ended`)
			e.changed("stop web")
			quickStop(s, "container:db").Want(0, "1 container ended")
			s.Agtree("log").Want(0, "container web")
			s.Agtree("log", "--json").Want(0, containerID("db"))
		},
		"a detached one that was not seen starting, or a project in its folder, is a suspect": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			e.run("older", "app", "-d", "project="+folder)
			nextTick()
			s.Start(claude("agent", client("a", "docker run -d busybox")))
			e.run("unseen", "busybox", "-d")
			e.run("stack", "app", "-d", "project="+folder+"/web")
			e.run("elsewhere", "app", "-d", "project=/srv")
			equal(s, "the containers", containersOf(s), "stack suspect live, unseen suspect live")
			quickStop(s, "--suspects", s.Arg("agent")).Want(0)
			e.changed("stop stack", "stop unseen")
		},
		"a detached one is known although its engine describes it only once its client has gone": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("a", "docker run -d busybox")))
			startWatcher(s, "out")
			e.awaitOpening() // or that listing could end the client before the event is heard
			e.set(func() { e.onInspect = sync.OnceFunc(func() { s.Kill("a") }) })
			e.run("web", "busybox", "-d")
			awaitStored(s, "web")
			equal(s, "the containers", containersOf(s), "web client live")
		},
		"a client of another engine has none, and run says what it cannot tell": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("a", "docker -H ssh://far run busybox")), client("b", "docker run busybox"))
			e.run("theirs", "busybox")
			equal(s, "the containers", containersOf(s), "")
			wait := s.Begin(s.Command("agtree", "run", "--report", s.Home+"/report", "--", "sh", "-c", "sleep 600 >/dev/null 2>&1 & cd; touch begun; until [ -e end ]; do sleep .05; done"))
			s.Await("the command", func() bool { return exists(s.Home + "/begun") })
			e.run("unseen", "nginx", "-d")
			s.Write("end", "")
			wait().Want(0)
			report, _ := os.ReadFile(s.Home + "/report")
			equal(s, "whether the report has it", strings.Contains(string(report), "container unseen may be"), true)
		},
		"an attached compose has its project": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("a", "docker compose up")))
			e.run("app-web-1", "app", "project="+folder)
			e.run("app-db-1", "postgres", "project="+folder)
			e.set(func() {
				e.containers[containerID("app-db-1")]["Created"] = e.containers[containerID("app-web-1")]["Created"]
			})
			e.run("other-1", "app", "project=/srv")
			quickStop(s, s.Arg("a")).Want(0, "2 containers ended")
			e.changed("stop app-db-1", "stop app-web-1")
		},
		"memory that its engine has not told is an estimate": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("a", attached)))
			e.run("mcp", "busybox", "-i")
			equal(s, "whether it is an estimate", strings.Contains(s.Agtree("ls").Stdout, "~0  └─ container"), false)
			e.set(func() { e.hasNoStats = true })
			s.Agtree("ls").Want(0, "~0  └─ container")
		},
		"whoever starts it again has it": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("a", attached)))
			e.run("mcp", "busybox", "-i")
			equal(s, "the containers", containersOf(s), "mcp client live")
			e.end("mcp")
			s.Start(client("theirs", "docker start -a mcp"))
			e.start("mcp")
			equal(s, "the containers", containersOf(s), "")
			quickStop(s, s.Arg("agent")).Want(0)
			e.changed()
		},
		"it makes the verdict live, unless its client is a service": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", with(client("a", attached), func(p *proc) { p.Piped = true }), session(client("b", "docker run job"))))
			e.run("mcp", "busybox", "-i")
			e.run("job", "job")
			equal(s, "the containers", containersOf(s), "job client live, mcp client service")
			s.Kill("b")
			equal(s, "the verdict", list(s).Agents[0].Verdict, "live")
			quickStop(s, "--where", "job").Want(0)
			equal(s, "the verdict", list(s).Agents[0].Verdict, "settled")
			e.changed("stop job")
		},
		"Podman's monitor has the tag": func(s *stage.Stage) {
			e := startEngine(s, "podman")
			monitor := func(name string) proc { return session(unmarked(client(name, "conmon -c "+containerID(name)))) }
			s.Start(with(claude("agent", orphan(with(monitor("web"), func(p *proc) { p.Title = "conmon" }))), func(p *proc) { p.Tagged = true }))
			s.Start(with(monitor("theirs"), func(p *proc) { p.Title = "conmon" }))
			e.run("web", "localhost/busybox:latest", "-d")
			e.run("theirs", "localhost/busybox:latest", "-d")
			equal(s, "the containers", containersOf(s), "web tag live")
		},
		"an engine that hangs or refuses costs a note": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("a", attached)), claude("other"))
			e.run("mcp", "busybox", "-i")
			e.set(func() { e.refusesStops = true })
			quickStop(s, s.Arg("agent")).Want(1, "denied by a plugin")
			e.set(func() { e.hangs = true })
			s.Agtree("doctor").Want(0, "it does not answer")
			quickStop(s, s.Arg("other")).Want(0, "containers may be missing", "not everything could be seen")
			s.Gone("other")
		},
		"a socket that only systemd holds is not touched": func(s *stage.Stage) {
			e := startEngine(s, "docker")
			s.Start(claude("agent", client("a", attached)))
			e.run("mcp", "busybox", "-i")
			s.Must(os.WriteFile("/proc/self/comm", []byte("systemd"), 0))
			equal(s, "the containers", containersOf(s), "")
			s.Agtree("doctor").Want(0, "no Docker engine")
		},
		"without systemd, limit refuses": func(s *stage.Stage) {
			s.Start(claude("agent", witness("tool")))
			s.Agtree("limit", s.Arg("agent"), "--mem", "4G").Want(3, "need systemd")
			s.Agtree("limit", s.Arg("tool"), "--mem", "4G").Want(3, "for a whole agent")
			s.Agtree("limit", s.Arg("agent"), "--cpu", "2").Want(2, "200%")
			s.Agtree("limit", s.Arg("agent"), "--mem", "4G", "--off").Want(2, "--off alone")
		},
	}
	for _, brand := range []string{"docker", "podman"} {
		plays["an attached one goes with its agent, and no other does: "+brand] = func(s *stage.Stage) {
			e := startEngine(s, brand)
			e.run("before", "busybox", "-i")
			nextTick()
			s.Start(claude("agent", client("a", attached), client("b", "docker run -p 8080:80 --name web busybox")))
			e.run("mcp", "docker.io/library/busybox:latest", "-i")
			e.run("web", "busybox", ":8080")
			e.run("beside", "busybox", "-d")
			s.Agtree("ls").Want(0, "container web  busybox  :8080")
			s.Agtree("why", ":8080").Want(0, "claude "+s.Arg("agent"), "client:")
			e.set(func() { e.vanishes = brand == "podman" })
			quickStop(s, s.Arg("agent")).Want(0, "and 2 containers ended", ":8080")
			e.changed("stop mcp", "stop web")
		}
	}
	scenes(t, plays)
}
