package e2e

import (
	"context"
	"os"
	"syscall"
	"testing"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/view"
)

// display refreshes as the console does.
type display struct {
	*stage.Stage
	engine *engine.Engine
	latest *view.Listing
}

// refresh reports whether the new listing only repeats the one before.
func (d *display) refresh(q view.Query) (isRepeat bool) {
	l, err := d.engine.Refresh(context.Background(), q)
	d.Must(err)
	isRepeat = d.latest != nil && l.Agents[0] == d.latest.Agents[0]
	d.latest = l
	return isRepeat
}

// displayAtRest has just repeated a listing once, and would do so again.
func displayAtRest(s *stage.Stage, trees ...proc) *display {
	s.Start(trees...)
	e, err := engine.Open(context.Background(), engine.Options{})
	s.Must(err)
	d := &display{Stage: s, engine: e}
	s.Await("a repeat", func() bool { return d.refresh(view.Query{}) })
	return d
}

func TestAMachineAtRest(t *testing.T) {
	agent := claude("agent", proc{Name: "job"}, cued(proc{Name: "late"}))
	scenes(t, map[string]func(*stage.Stage){
		"is still judged in every third refresh": func(s *stage.Stage) {
			d := displayAtRest(s, agent)
			second, third := d.refresh(view.Query{}), d.refresh(view.Query{})
			equal(s, "whether three in a row are repeats", second && third, false)
		},
		"shows a new process at once": func(s *stage.Stage) {
			d := displayAtRest(s, agent)
			s.Cue("agent", "late")
			d.refresh(view.Query{})
			equal(s, "the members", len(d.latest.Agents[0].Processes), 2)
		},
		"shows a pause at once": func(s *stage.Stage) {
			d := displayAtRest(s, agent)
			s.Signal("job", syscall.SIGSTOP)
			s.Await("the pause", func() bool { return stage.Stat(s.PID("job"), 3) == "T" })
			d.refresh(view.Query{})
			equal(s, "the paused trees", d.latest.Totals.Paused, 1)
		},
		"shows what is kept at once": func(s *stage.Stage) {
			d := displayAtRest(s, agent)
			_, err := d.engine.Keep(context.Background(), s.Arg("job"), true)
			s.Must(err)
			d.refresh(view.Query{})
			equal(s, "whether it is kept", d.latest.Agents[0].Processes[0].Kept, true)
		},
		"answers another query afresh": func(s *stage.Stage) {
			d := displayAtRest(s, agent)
			equal(s, "whether it is a repeat", d.refresh(view.Query{Listeners: true}), false)
		},
		"is not at rest while a member works": func(s *stage.Stage) {
			s.Must(syscall.Mkfifo(s.Home+"/go", 0o600))
			scriptedAgent(s, `tool sh -c 'echo $$ >job.pid; read _ <go; while :; do :; done'`)
			job := awaitProgram(s, "job")
			d := displayAtRest(s)
			s.Await("a judgement", func() bool { return !d.refresh(view.Query{}) })
			s.Must(os.WriteFile(s.Home+"/go", []byte("\n"), 0o600))
			s.Await("its work", func() bool { return len(stage.Stat(job.pid, 14)) > 1 })
			equal(s, "whether it is a repeat", d.refresh(view.Query{}), false)
		},
	})
}
