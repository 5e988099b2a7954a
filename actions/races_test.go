package actions

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions/internal/kernel"
	"github.com/agtree/agtree/dev/sim"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// race is an agent with one tool, in a world that moves only when it is told to.
type race struct {
	*sim.World
	t           *testing.T
	agent, tool *sim.Proc
	marked      sim.Option
}

func newRace(t *testing.T, mode view.Mode) *race {
	r := &race{World: sim.New(mode), t: t}
	r.agent = r.start(r.Init, "claude", sim.Session)
	r.marked = sim.Env("CLAUDE_PID=" + strconv.Itoa(r.agent.PID))
	r.tool = r.start(r.agent, "tool", r.marked, sim.Session, sim.Stubborn)
	return r
}

func (r *race) start(parent *sim.Proc, command string, options ...sim.Option) *sim.Proc {
	r.Advance(sim.Tick)
	return r.Spawn(parent, strings.Fields(command), options...)
}

func (r *race) orphaned(p *sim.Proc) { p.Parent = r.Init }

// once runs an act before the first call of a kind at which a condition holds.
func (r *race) once(at sim.Call, holds func() bool, act func()) {
	earlier, done := r.Before, false
	r.Before = func(call sim.Call, pid int) error {
		if call == at && !done && (holds == nil || holds()) {
			done = true
			act()
		}
		if earlier != nil {
			return earlier(call, pid)
		}
		return nil
	}
	r.t.Cleanup(func() {
		if !done {
			r.t.Error("the race was never run")
		}
	})
}

// betweenLooks runs an act that only the search for newcomers can see in time: in the Kill rung, after its look.
func (r *race) betweenLooks(act func()) { r.once(sim.Pass, nil, act) }

func (r *race) plan(request Request) *view.Plan {
	r.Advance(time.Second)
	f, err := r.Look()
	if err != nil {
		r.t.Fatal(err)
	}
	plan, err := NewPlan(f, nil, request)
	if err != nil {
		r.t.Fatal(err)
	}
	return plan.View(0)
}

func (r *race) planFor(p *sim.Proc) *view.Plan {
	return r.plan(Request{Targets: []Target{Identity(p.ID)}})
}

func (r *race) begin(agreed *view.Plan) (*Stop, error) {
	return Begin(func(f *model.Forest) (*Plan, error) { return Confirm(f, nil, Use{}, agreed) }, Options{Timing: simTiming, Observer: r, Kernel: r})
}

func (r *race) carryOut(agreed *view.Plan) *view.Report {
	stop, err := r.begin(agreed)
	if err != nil {
		r.t.Fatal(err)
	}
	return stop.Wait()
}

func (r *race) stop(p *sim.Proc) *view.Report { return r.carryOut(r.planFor(p)) }

func (r *race) untouched(processes ...*sim.Proc) {
	r.t.Helper()
	for _, p := range processes {
		if len(p.Signals) > 0 {
			r.t.Errorf("%v got %v", p.Argv, p.Signals)
		}
	}
}

func (r *race) gone(processes ...*sim.Proc) {
	r.t.Helper()
	for _, p := range processes {
		if p.Runs() {
			r.t.Errorf("%v is in state %c, after %v", p.Argv, p.State, p.Signals)
		}
	}
}

func (r *race) want(report *view.Report, outcome view.Outcome, words string) {
	r.t.Helper()
	if report.Outcome != outcome || !strings.Contains(fmt.Sprintf("%+v", report), words) {
		r.t.Errorf("want %s and %q, got %+v", outcome, words, report)
	}
}

func TestCommandTooYoungToVouchForItsGroup(t *testing.T) {
	r := newRace(t, view.ModeKill)
	r.Mac = true
	r.Advance(time.Second)
	command := r.Spawn(r.agent, []string{"sh"}, sim.Group)
	orphan := r.Spawn(command, []string{"sh"})
	r.Exit(command)
	stranger := r.Spawn(r.Init, []string{"sh"}, sim.Group)
	leader, err := kernel.NewHandle(r, command.ID)
	if err != nil {
		t.Fatal(err)
	}
	leader.Unreaped = true

	request := Request{Targets: []Target{Identity(r.agent.ID)}}
	plan := func(f *model.Forest) (*Plan, error) { return NewPlan(f, nil, request) }
	stop, err := Begin(plan, Options{Timing: simTiming, Observer: r, Kernel: r, leader: leader})
	if err != nil {
		t.Fatal(err)
	}
	stop.Wait()
	r.gone(orphan)
	r.untouched(stranger)
}

func TestRaces(t *testing.T) {
	for name, play := range races {
		for _, mode := range []view.Mode{view.ModeGroup, view.ModePidfd, view.ModeKill} {
			t.Run(name+" "+string(mode), func(t *testing.T) { play(newRace(t, mode)) })
		}
	}
}

var races = map[string]func(*race){
	"a target's pid changes hands before its signal": func(r *race) {
		var stranger *sim.Proc
		server := r.start(r.agent, "server")
		r.agent.OnTerm = func() { r.Exit(r.agent) }
		r.tool.OnTerm = func() { // the look is over, and the server is next
			r.Reap(server)
			stranger = r.SpawnAs(server.PID, r.Init, []string{"stranger"})
		}
		r.stop(r.agent)
		r.untouched(stranger)
	},
	"a newcomer is a member, and so are its children": func(r *race) {
		var job, worker *sim.Proc
		r.betweenLooks(func() {
			job = r.start(r.Init, "job", r.marked, sim.Session)
			worker = r.start(job, "worker", sim.Env(), sim.Session)
		})
		r.want(r.stop(r.agent), view.Stopped, "")
		r.gone(job, worker)
	},
	"a newcomer is a shared program": func(r *race) {
		var daemon, worker *sim.Proc
		r.betweenLooks(func() {
			daemon = r.start(r.tool, "ssh-agent", sim.Session)
			worker = r.start(daemon, "worker", sim.Session)
		})
		r.want(r.stop(r.agent), view.Stopped, "key agent")
		r.untouched(daemon, worker)
	},
	"newcomers come below a spared daemon and a suspect": func(r *race) {
		daemon := r.start(r.Init, "sccache", r.marked, sim.Session)
		suspect := r.start(r.Init, "script", r.marked, sim.Session)
		r.start(suspect, "bash", sim.Session, func(p *sim.Proc) { p.Terminal = true })
		born := len(r.All)
		r.betweenLooks(func() {
			for _, host := range []*sim.Proc{daemon, suspect} {
				r.start(r.start(r.start(host, "sh"), "sh", sim.Session), "cc")
				r.start(host, "job", r.orphaned)
			}
		})
		r.stop(r.agent)
		r.untouched(r.All[born:]...)
	},
	"a daemon that leads no session loses a job": func(r *race) {
		shell := r.start(r.agent, "sh", r.marked, sim.Session)
		daemon := r.start(shell, "sccache")
		r.Reap(shell)
		var job *sim.Proc
		r.betweenLooks(func() { job = r.start(daemon, "job", r.orphaned) })
		r.stop(r.agent)
		r.untouched(daemon, job)
	},
	"a newcomer is listed before its parent": func(r *race) {
		daemon, early := r.start(r.Init, "sccache", r.marked, sim.Session), r.start(r.Init, "brief")
		r.Reap(early)
		var job *sim.Proc
		r.betweenLooks(func() { job = r.SpawnAs(early.PID, r.start(daemon, "sh"), []string{"job"}, sim.Session) })
		r.stop(r.agent)
		r.untouched(job)
	},
	"a newcomer is another agent's": func(r *race) {
		other := r.start(r.Init, "claude", sim.Session)
		theirs := sim.Env("CLAUDE_PID=" + strconv.Itoa(other.PID))
		born := len(r.All)
		r.betweenLooks(func() {
			r.start(other, "tool", theirs)
			r.start(r.Init, "job", theirs, sim.Session)
			r.start(r.start(r.Init, "codex", sim.Session), "tool")
		})
		r.stop(r.agent)
		r.untouched(r.All[born:]...)
	},
	"a newcomer's marker names the new holder of the agent's pid": func(r *race) {
		var job *sim.Proc
		sim.Stubborn(r.agent)
		r.betweenLooks(func() {
			r.Reap(r.agent)
			r.SpawnAs(r.agent.PID, r.Init, []string{"unknown-agent"}, sim.Session)
			job = r.start(r.Init, "job", r.marked, sim.Session)
		})
		r.stop(r.agent)
		r.untouched(job)
	},
	"a newcomer's parent has the pid of a target": func(r *race) {
		server := r.start(r.agent, "server", sim.Stubborn)
		var child *sim.Proc
		r.betweenLooks(func() {
			r.Reap(server)
			child = r.start(r.SpawnAs(server.PID, r.Init, []string{"stranger"}, sim.Session), "child")
		})
		r.stop(r.agent)
		r.untouched(child)
	},
	"a newcomer's session has the number of a member's": func(r *race) { retakeSession(r, r.agent, r.tool) },
	"a newcomer's session has the number of a target's": func(r *race) {
		shell := r.start(r.Init, "sh")
		retakeSession(r, shell, r.start(shell, "job", sim.Session, sim.Stubborn))
	},
	"another agent's newcomer joins a target's group": func(r *race) {
		other, server := r.start(r.agent, "codex"), r.start(r.agent, "server", sim.Group, sim.Stubborn)
		var theirs *sim.Proc
		r.betweenLooks(func() { theirs = r.start(other, "tool", func(p *sim.Proc) { p.Group = server }) })
		if r.stop(server); theirs.State != 'S' {
			r.t.Errorf("it got %v", theirs.Signals)
		}
	},
	"under hidepid a target's group holds a hidden stranger": func(r *race) {
		r.Hidepid = true
		hidden := r.start(r.tool, "sudo", func(p *sim.Proc) { p.Hidden = true })
		r.want(r.stop(r.agent), view.Stopped, "may be missed")
		r.gone(r.tool)
		r.untouched(hidden)
	},
	"the table can no longer be read": func(r *race) {
		r.Before = func(call sim.Call, _ int) error {
			if call == sim.Look && len(r.agent.Signals) > 0 {
				return errors.New("no procfs")
			}
			return nil
		}
		r.want(r.stop(r.agent), view.Survivors, "the last check failed: no procfs")
		r.gone(r.agent, r.tool)
	},
	"no pass comes back clean": func(r *race) {
		r.Before = func(call sim.Call, pid int) error {
			if last := r.All[len(r.All)-1]; call == sim.Pass {
				r.Advance(10 * sim.Tick)
				r.start(r.Init, "brief")
			} else if call == sim.Entry && pid == last.PID && last.Argv[0] == "brief" {
				r.Reap(last)
			}
			return nil
		}
		r.want(r.stop(r.agent), view.Survivors, "before a check found none left")
	},
	"descriptors run out between the freeze and the kill": func(r *race) {
		server, failures := r.start(r.agent, "server", sim.Stubborn), 0
		r.Before = func(call sim.Call, pid int) error {
			if call == sim.Open && pid == server.PID && len(server.Signals) == 0 && !slices.Contains(r.agent.Signals, unix.SIGTERM) {
				return unix.EMFILE // so that it is never pinned
			}
			if failures < 6 && call == sim.Read && pid == server.PID && server.State == 'T' {
				failures++
				return unix.EMFILE
			}
			return nil
		}
		r.want(r.stop(r.agent), view.Stopped, "")
		if r.gone(server); failures == 0 {
			r.t.Error("nothing failed")
		}
	},
	"agtree panics between the freeze and the kill": func(r *race) {
		r.once(sim.Pass, func() bool { return r.tool.State == 'T' }, func() { panic("a bug") })
		r.want(r.stop(r.agent), view.Survivors, "failed during the stop: a bug")
		r.gone(r.tool)
	},
	"a command line cannot be read": func(r *race) {
		daemon := r.start(r.agent, "java GradleDaemon", func(p *sim.Proc) { p.Unreadable = true })
		worker := r.start(daemon, "worker")
		child := r.start(r.agent, "child", func(p *sim.Proc) { p.EnvironUnread = true })
		r.want(r.stop(r.agent), view.Stopped, fmt.Sprintf("the command line of pid %d", daemon.PID))
		r.untouched(daemon, worker)
		r.gone(child)
	},
	"a newcomer cannot be read at first": func(r *race) {
		var job *sim.Proc
		r.betweenLooks(func() { job = r.start(r.Init, "job", r.marked, sim.Session) })
		r.once(sim.Entry, func() bool { return job != nil }, func() { job.Parent, job.Unreadable = r.tool, true })
		r.once(sim.Sleep, func() bool { return job != nil }, func() { job.Unreadable = false })
		r.want(r.stop(r.agent), view.Stopped, "")
		r.gone(job)
	},
	"an older process turns out to be a member only after the plan": func(r *race) {
		job := r.start(r.Init, "job", sim.Session)
		agreed := r.planFor(r.agent)
		job.Details = new(*job.Details)
		r.marked(job)
		r.want(r.carryOut(agreed), view.Survivors, "unplanned")
		r.untouched(job)
	},
	"another agent crashes after leftovers were planned": func(r *race) {
		other := r.start(r.Init, "claude", sim.Session)
		theirs := r.start(other, "tool", sim.Env("CLAUDE_PID="+strconv.Itoa(other.PID)))
		foreign := r.start(r.agent, "daemon", r.marked, func(p *sim.Proc) { p.UID++ })
		r.planFor(r.agent)
		r.Reap(r.agent)
		agreed := r.plan(Request{Leftovers: true})
		r.Reap(other)
		r.want(r.carryOut(agreed), view.Stopped, "another user's")
		r.gone(r.tool)
		r.untouched(theirs, foreign)
	},
	"the agent exits after its plan was agreed to": func(r *race) {
		agreed := r.planFor(r.agent)
		r.Reap(r.agent)
		r.want(r.carryOut(agreed), view.Stopped, "")
		r.gone(r.tool)
	},
	"a target becomes a shared program after its plan was agreed to": func(r *race) {
		agreed := r.planFor(r.tool)
		r.tool.Details = new(*r.tool.Details)
		r.tool.Argv = []string{"tmux"}
		if _, err := r.begin(agreed); !errors.Is(err, view.ErrRefused) || !strings.Contains(err.Error(), "it has changed") {
			r.t.Errorf("got %v", err)
		}
		r.untouched(r.tool)
	},
}

// retakeSession gives the pid of a session's leader to a stranger in mid-stop, who leaves an orphan in a session of that number.
func retakeSession(r *race, head, leader *sim.Proc) {
	var orphan *sim.Proc
	r.betweenLooks(func() {
		r.Reap(leader)
		orphan = r.start(r.SpawnAs(leader.PID, r.Init, []string{"stranger"}, sim.Session), "orphan", r.orphaned)
	})
	r.stop(head)
	r.untouched(orphan)
}

func TestAStopLeavesItsPlanAsItWas(t *testing.T) {
	r := newRace(t, view.ModeGroup)
	f, _ := r.Look()
	plan, err := NewPlan(f, nil, Request{Targets: []Target{Identity(r.agent.ID)}})
	if err != nil {
		t.Fatal(err)
	}
	before := fmt.Sprint(plan.scope, plan.Targets, plan.Spared)
	r.betweenLooks(func() { r.start(r.start(r.tool, "job"), "ssh-agent") })
	if report := Start(plan, Options{Timing: simTiming, Observer: r, Kernel: r}).Wait(); len(report.Processes) != 4 {
		t.Errorf("got %+v", report)
	}
	if after := fmt.Sprint(plan.scope, plan.Targets, plan.Spared); after != before {
		t.Errorf("before: %s\nafter:  %s", before, after)
	}
}
