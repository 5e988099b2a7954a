package e2e

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/proctable"
)

func tagOf(s *stage.Stage, name string) int {
	var limit unix.Rlimit
	s.Must(unix.Prlimit(s.PID(name), unix.RLIMIT_LOCKS, nil, &limit))
	return proctable.DecodeTag(limit.Cur).PID
}

// watch opens a console until it has shown the agents, and closes it.
func watch(s *stage.Stage, flags ...string) {
	console := s.Terminal(100, 24, append([]string{"agtree"}, flags...)...)
	console.See("claude")
	console.Type("q")
	console.Exited()
}

// inNamespace runs a command that needs unshare, and skips if that is refused.
func inNamespace(s *stage.Stage, argv ...string) stage.Result {
	s.Need("unshare")
	s.Need("bash")
	result := s.Begin(s.Command(argv...))()
	if strings.Contains(result.Stderr, "unshare: ") {
		s.Skipf("%s", result.Stderr)
	}
	return result.Want(0)
}

func lost(name string) proc { return orphan(session(unmarked(proc{Name: name}))) }

func TestTagging(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"a console tags agents and proven members, and a second changes nothing": func(s *stage.Stage) {
			s.Start(claude("agent", proc{Name: "tool"}, running(witness("cache"), "sccache"), claude("inner")), witness("bystander"))
			for range 2 {
				watch(s)
				got := [...]int{tagOf(s, "agent"), tagOf(s, "tool"), tagOf(s, "inner"), tagOf(s, "cache"), tagOf(s, "bystander")}
				equal(s, "the tags", got, [...]int{s.PID("agent"), s.PID("agent"), s.PID("inner"), 0, 0})
			}
		},
		"nothing else tags": func(s *stage.Stage) {
			s.Start(claude("agent"))
			list(s)
			s.Agtree("probe", s.Arg("agent"))
			s.Agtree("why", s.Arg("agent"))
			stop(s, 0, nil, "--dry-run", s.Arg("agent"))
			watch(s, "--readonly")
			s.Agtree("doctor").Want(0, "ok       tagging")
			s.Write(".config/agtree/config.toml", "tag = false")
			watch(s)
			s.Agtree("doctor").Want(0, "off      tagging")
			equal(s, "the tag", tagOf(s, "agent"), 0)
		},
		"a lowered limit is left alone": func(s *stage.Stage) {
			s.Start(claude("agent"))
			s.Must(unix.Prlimit(s.PID("agent"), unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: 100, Max: 100}, nil))
			watch(s)
			var limit unix.Rlimit
			s.Must(unix.Prlimit(s.PID("agent"), unix.RLIMIT_LOCKS, nil, &limit))
			equal(s, "the limit", limit, unix.Rlimit{Cur: 100, Max: 100})
		},
		"a hook's tag outlasts the agent": func(s *stage.Stage) {
			s.Need("bash")
			const script = "agtree hook --event session </dev/null; setsid -f env -i sleep 4141 >/dev/null 2>&1; :"
			s.Must(s.Command("bash", "-c", `exec -a claude bash -c "$0"`, script).Run())
			s.Await("its leftover", func() bool { return strings.Contains(s.Agtree("ls").Stdout, "leftover  tag") })
		},
		"a console's tag outlasts the agent": func(s *stage.Stage) {
			s.Start(claude("agent", cued(lost("server"))))
			watch(s)
			s.Cue("agent", "server")
			s.Start(unmarked(witness("bystander")))
			s.Kill("agent")
			s.Agtree("why", s.Arg("server")).Want(0, "tag: ", "which is gone")
			stop(s, 0, quick, "--leftovers", "--suspects")
			s.Gone("server")
			s.Untouched("bystander")
		},
		"a tag means nothing inside another PID namespace": func(s *stage.Stage) {
			const script = "setsid -f env -i sleep 4141 >/dev/null 2>&1; agtree ls --json"
			var l listing
			inNamespace(s, "agtree", "run", "--", "unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script).JSON(&l)
			equal(s, "the agents and leftovers", len(l.Agents)+len(l.Leftovers), 0)
		},
		"one from another time namespace names nobody, and hides nothing": func(s *stage.Stage) {
			const script = "unshare --time --boottime 1000 agtree hook --event session </dev/null; setsid -f env -i sleep 4141 >/dev/null 2>&1; sleep .1; agtree ls; :"
			out := inNamespace(s, "bash", "-c", `unshare --time true && exec -a claude bash -c "$0"`, script).Stdout
			if !strings.Contains(out, "suspect") || strings.Contains(out, " tag ") {
				s.Fatalf("the orphan is not just a suspect:\n%s", out)
			}
		},
		"run tags its command from the start": func(s *stage.Stage) {
			if out := s.Agtree("run", "--", "grep", "file locks.*[0-9]", "/proc/self/limits"); out.Code != 0 {
				s.Fatalf("the command has no tag")
			}
		},
	})
}

func TestAnAgentWithNoReaderIsAbandoned(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		s.Need("bash")
		s.Start(claude("attended"))
		s.Must(s.Command("bash", "-c", `(exec -a codex-acp bash -c "sleep 99; :") | true`).Start())
		s.Terminal(120, 24, "agtree").See("Agents 2 .* Problems 1", "codex-acp.* abandoned")
		s.Agtree("ls").Want(0, "abandoned")
		s.Agtree("ls", "--json").Want(0, `"abandoned": true`, `"abandoned": false`)
		s.Agtree("stop", "--yes", "--leftovers").Want(0, "nothing to stop")
	})
}
