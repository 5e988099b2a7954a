package engine

import (
	"context"
	"errors"
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
	"github.com/agtree/agtree/view"
)

func TestANewConfigReachesProbeAndWait(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		defer s.Empty()
		s.Start(scene.Proc{Name: "mybot"}, scene.Proc{Name: "job", Env: []string{"MYBOT=1"}, Orphan: true, Session: true})
		ctx, e := context.Background(), mustOpen(s, Options{})
		s.Must(e.Reconfigure([]byte("[[agent]]\nkind = 'mybot'\nprograms = ['mybot']\nkind_markers = ['MYBOT']")))
		judgement, err := e.Probe(ctx, s.Arg("mybot"), view.ProbeOptions{})
		if err != nil || judgement.Kind != "mybot" || judgement.Verdict != view.Live {
			s.Fatalf("got %+v, %v", judgement, err)
		}
		ended, cancel := context.WithCancel(ctx)
		cancel()
		if reached, err := e.Wait(ended, s.Arg("mybot"), []view.Goal{view.UntilSettled}); !errors.Is(err, context.Canceled) {
			s.Fatalf("it was %q, %v", reached, err)
		}
	})
}

// heldLog keeps a change from ending until it is let go.
type heldLog struct {
	stopLog
	reached, released chan struct{}
}

func (l heldLog) RecordStop(*view.Report) {
	close(l.reached)
	<-l.released
}

func TestCloseWaitsForAChange(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		defer s.Empty()
		s.Start(scene.Proc{Name: "job"})
		e, log := mustOpen(s, Options{}), heldLog{reached: make(chan struct{}), released: make(chan struct{})}
		e.log = log
		renice := view.Control{Action: view.Renice, Nice: 1, Request: view.Request{Targets: []string{s.Arg("job")}}}
		go func() { _, _ = e.Control(context.Background(), renice, false) }()
		<-log.reached
		closed := make(chan struct{})
		go func() {
			e.Close()
			close(closed)
		}()
		s.Await("it to refuse more", func() bool {
			_, err := e.Control(context.Background(), renice, true)
			return errors.Is(err, ErrClosed)
		})
		_, _ = e.Look(context.Background(), view.Query{Sample: true}) // which takes far longer than a Close that does not wait
		select {
		case <-closed:
			s.Fatalf("it closed in the middle of a change")
		default:
		}
		close(log.released)
		<-closed
	})
}

func TestWaitTellsOfALookThatFails(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		e := mustOpen(s, Options{})
		s.Must(syscall.Mount("none", "/proc", "tmpfs", 0, ""))
		defer func() { s.Must(syscall.Unmount("/proc", 0)) }()
		if reached, err := e.Wait(context.Background(), strconv.Itoa(os.Getpid()), []view.Goal{view.UntilGone}); err == nil {
			s.Fatalf("it was %q", reached)
		}
	})
}
