package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

const (
	// tidies cleans up on SIGINT, slowly and aloud, and dies at once of SIGTERM or SIGHUP.
	tidies = `try: ready(); idle()
finally: time.sleep(.3); print("tidying", flush=True); time.sleep(.1); note("tidied")`
	// saves writes on SIGTERM until the file "enough" exists.
	saves = `def save(*_):
    note("saving")
    with open("dump", "w", 1) as dump:
        while not os.path.exists("enough"): dump.write("key\n"); time.sleep(.01)
    note("saved"); os._exit(0)
signal.signal(signal.SIGTERM, save); ready(); idle()`
	deaf = "signal.signal(signal.SIGINT, lambda *_: note('interrupted')); signal.signal(signal.SIGTERM, signal.SIG_IGN); ready(); idle()"
)

// brief leaves a second for what is saving, and time enough to see that it is.
var brief = []string{"--grace", "500ms", "--kill-grace", "500ms", "--budget", "3s"}

func signalsOf(s *stage.Stage, r report, p program) string {
	for _, m := range r.Processes {
		if m.PID == p.pid {
			return strings.Join(m.Signals, " ")
		}
	}
	s.Fatalf("%s is not in %+v", p.name, r)
	return ""
}

// inRepository makes Home a repository with two commits, and an edit that is not committed.
func inRepository(s *stage.Stage, script string) {
	s.Need("git")
	s.Write(".gitconfig", "[user]\nname = a\nemail = a@example.com\n")
	setUp := "git init -q && echo one >mine && git add mine && git commit -qm 1 && git commit -qm 2 --allow-empty && echo two >mine && "
	s.Begin(s.Command("sh", "-c", setUp+script))().Want(0)
}

func TestAsking(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"what listens only for SIGINT gets that, while its shell and its pipeline wait": func(s *stage.Stage) {
			agent := scriptedAgent(s, `tool bash -c "`+python(s, "job", tidies)+` | cat; touch next"`)
			awaitProgram(s, "job")
			stop(s, 0, patient, agent.arg(), "--where", "live")
			wantFile(s, "tidied", true)
			wantFile(s, "next", false)
		},
		"its shell does not hang it up on a terminal": func(s *stage.Stage) {
			s.Need("bash")
			s.Terminal(80, 24, "bash", "-c", "echo $$ >shell.pid; "+python(s, "job", tidies)+"; touch next")
			awaitProgram(s, "job")
			stop(s, 0, patient, awaitProgram(s, "shell").arg())
			wantFile(s, "tidied", true)
			wantFile(s, "next", false)
		},
		"SIGTERM follows, and an agent gets only that": func(s *stage.Stage) {
			const catches = "signal.signal(signal.SIGINT, lambda *_: None); ready(); idle()"
			job := left(s, "job", catches)
			detach(s, pythonAs(s, "claude", "agent", catches))
			agent := awaitProgram(s, "agent")
			equal(s, "the job's signals", signalsOf(s, stop(s, 0, brief, job.arg()), job), "SIGINT SIGCONT SIGTERM SIGCONT")
			equal(s, "the agent's signals", signalsOf(s, stop(s, 0, patient, agent.arg()), agent), "SIGTERM SIGCONT")
		},
		"a commit's hook unwinds before its agent can kill it": func(s *stage.Stage) {
			inRepository(s, "git add mine")
			s.Write(".git/hooks/pre-commit", "#!/bin/sh\n"+python(s, "hook", "signal.signal(signal.SIGTERM, lambda *_: os._exit(1))\n"+tidies))
			agent := scriptedAgent(s, `tool bash -c "git commit -m 3; touch next"`)
			awaitProgram(s, "hook")
			s.Agtree("stop", "--yes", "--grace", "20s", agent.arg()).Want(0, "Careful: git")
			wantFile(s, "tidied", true)
			wantFile(s, "next", false)
		},
		"a script in any language does not go on to its next command": func(s *stage.Stage) {
			client := s.Write("client.sh", "exec "+pythonAs(s, "psql", "client", "ready(); idle()"))
			script := python(s, "script", `try: subprocess.run(["bash", "`+client+`"]); note("next")
finally: note("unwound")`)
			agent := scriptedAgent(s, "detached "+script+"; tool "+pythonAs(s, "lefthook", "slow", tidies))
			awaitProgram(s, "client")
			awaitProgram(s, "slow")
			stop(s, 0, patient, agent.arg())
			wantFile(s, "next", false)
			wantFile(s, "unwound", true)
		},
		"nor does git hang its hook up, as the leader of a terminal": func(s *stage.Stage) {
			inRepository(s, "git add mine")
			python(s, "pre_commit", tidies)
			s.Write(".git/hooks/pre-commit", "#!/bin/sh\nexec python3 -mpre_commit\n")
			s.Terminal(80, 24, "sh", "-c", "echo $$ >git.pid; exec git commit -m 3")
			awaitProgram(s, "pre_commit")
			stop(s, 0, patient, awaitProgram(s, "git").arg())
			wantFile(s, "tidied", true)
		},
		"a hook that ignores SIGINT unwinds once its tool has ended": func(s *stage.Stage) {
			hook := pythonAs(s, "lefthook", "hook", `tool = subprocess.Popen(["sleep", "600"]); ready(); tool.wait(); note("tidied")`)
			leftBehind(s, `trap "" INT; exec `+hook)
			stop(s, 0, patient, awaitProgram(s, "hook").arg())
			wantFile(s, "tidied", true)
		},
		"the report says what a rebase has left": func(s *stage.Stage) {
			inRepository(s, "true")
			leftBehind(s, `git rebase --autostash -x "`+python(s, "check", "ready(); idle()")+`" HEAD~1`)
			awaitProgram(s, "check")
			s.Agtree("stop", "--yes", "--leftovers").Want(0, "holds the uncommitted edits; `git rebase --abort`")
		},
		"a delicate command that is not writing ends within the budget, and the report says so": func(s *stage.Stage) {
			leftBehind(s, pythonAs(s, "psql", "client", deaf))
			client := awaitProgram(s, "client")
			s.Agtree(append([]string{"stop", "--yes", "--leftovers"}, brief...)...).Want(0, "may go on with its last statement")
			client.wantGone()
			wantFile(s, "interrupted", true)
		},
		"a database saves before its agent can kill it": func(s *stage.Stage) {
			agent := scriptedAgent(s, "tool "+pythonAs(s, "mongod", "database", saves))
			awaitProgram(s, "database")
			wait := s.Begin(s.Command("agtree", "stop", "--yes", "--grace", "1s", "--kill-grace", "30s", agent.arg()))
			s.Await("a long save", func() bool {
				dump, _ := os.ReadFile(s.Home + "/dump")
				return len(dump) > 150*len("key\n")
			})
			s.Write("enough", "")
			wait().Want(0)
			wantFile(s, "saved", true)
			agent.wantGone()
		},
		"one that outlasts the budget survives with its fork, until it is forced": func(s *stage.Stage) {
			forks := `def save(*_):
    if os.fork(): os.wait(); os._exit(0)
    ready("fork")
    while True: open("dump", "a").write("key"); time.sleep(.01)
signal.signal(signal.SIGTERM, save); ready(); idle()`
			agent := scriptedAgent(s, `tool bash `+s.Write("start.sh", pythonAs(s, "redis-server", "database", forks)+"; touch next"))
			database := awaitProgram(s, "database")
			s.Agtree(append([]string{"stop", "--yes", agent.arg()}, brief...)...).Want(1, "2 still saving", "claude got no SIGTERM")
			fork := awaitProgram(s, "fork")
			agent.wantGone()
			database.wantRunning()
			fork.wantRunning()
			wantFile(s, "next", false)
			s.Agtree("stop", "--yes", "--force", database.arg()).Want(0, "what it had not saved is lost")
			fork.wantGone()
		},
		"the budget of agtree run ends a save": func(s *stage.Stage) {
			script := s.Write("start.sh", pythonAs(s, "mongod", "database", saves)+"; :")
			supervisor := python(s, "main", `subprocess.Popen(["python3", "-c", "import os; os.system('bash `+script+`')"]); until("database.pid")`)
			s.Agtree(append(append([]string{"run"}, brief...), "--", "sh", "-c", supervisor)...).Want(0)
			wantFile(s, "saving", true)
			awaitProgram(s, "database").wantGone()
		},
		"a plan says that it will wake an idle agent": func(s *stage.Stage) {
			status := `mkdir -p .claude/sessions; echo "{\"pid\":$$,\"procStart\":\"$(cut -d' ' -f22 /proc/$$/stat)\",\"status\":\"idle\"}" >.claude/sessions/$$.json`
			agent := scriptedAgent(s, status+"; tool sleep 601; detached sleep 602")
			s.Await("both", func() bool { return len(only(s, list(s, "--where", "sleep !setsid !env").Agents).Processes) == 2 })
			wakes := func(args ...string) bool {
				return strings.Contains(s.Agtree(append([]string{"stop", "--dry-run"}, args...)...).Want(0).Stdout, "wakes claude")
			}
			equal(s, "for a background command", wakes("--where", "'sleep 601'"), true)
			equal(s, "for what has detached", wakes("--where", "'sleep 602'"), false)
			equal(s, "for the whole agent", wakes(agent.arg()), false)
		},
	})
}
