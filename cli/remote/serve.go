package remote

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/agtree/agtree/cli/remote/wire"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/view"
)

// backlog is how many answers may wait for a slow link. Progress is dropped well before that.
const backlog = 256

type server struct {
	*engine.Engine
	answers chan wire.Answer
	// refreshing guards encoder.
	refreshing sync.Mutex
	encoder    wire.Encoder
	// hurries has a function for each stop that is under way, by the Seq of its call.
	hurries sync.Map
}

// Serve serves until its input or the context ends, and then waits for each stop that has begun.
func Serve(ctx context.Context, in io.Reader, out io.Writer, version string, readOnly bool) error {
	if _, err := fmt.Fprintf(out, "%s%d %s\n", wire.Greeting, wire.Protocol, version); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{answers: make(chan wire.Answer, backlog)}
	calls := make(chan wire.Call)
	writer := wire.NewWriter(out, true)
	go func() {
		defer cancel()
		for reader := wire.NewReader(in, false); ; {
			var call wire.Call
			if reader.Receive(&call) != nil {
				return
			}
			calls <- call
		}
	}()
	go func() {
		for answer := range s.answers {
			if writer.Send(answer) != nil {
				cancel()
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			if s.Engine != nil {
				s.Close()
			}
			return nil
		case call := <-calls:
			s.take(ctx, call, readOnly)
		}
	}
}

func (s *server) take(ctx context.Context, call wire.Call, readOnly bool) {
	switch o := call.Opening; {
	case s.Engine == nil && o != nil:
		var err error
		s.Engine, err = engine.Open(ctx, engine.Options{
			Host: o.Host, ReadOnly: readOnly || o.ReadOnly, Tag: o.Tag, Roots: o.Roots,
			Recording: engine.RecordsAsConsole, // which only a console's refreshes do
		})
		s.answers <- wire.Answer{Seq: call.Seq, Failure: wire.Fail(err)}
	case s.Engine == nil:
		s.answers <- wire.Answer{Seq: call.Seq, Failure: wire.Fail(errors.New("the link has not been opened"))}
	case call.Op == wire.Hurry:
		if hurry, isStopping := s.hurries.Load(call.Seq); isStopping {
			hurry.(context.CancelFunc)()
		}
	default:
		hurried, hurry := context.WithCancel(context.Background())
		s.hurries.Store(call.Seq, hurry)
		go func() {
			defer hurry()
			defer s.hurries.Delete(call.Seq)
			answer, err := s.answer(ctx, call, hurried.Done())
			answer.Seq, answer.Failure = call.Seq, wire.Fail(err)
			s.answers <- answer
		}()
	}
}

func (s *server) answer(ctx context.Context, call wire.Call, hurry <-chan struct{}) (a wire.Answer, err error) {
	switch call.Op {
	case wire.Refresh:
		s.refreshing.Lock()
		defer s.refreshing.Unlock()
		var l *view.Listing
		if l, err = s.Refresh(ctx, call.Query); err == nil {
			a.Delta = s.encoder.Encode(l)
		}
	case wire.Look:
		var l *view.Listing
		if l, err = s.LookWhere(ctx, call.Query, call.Text); err == nil {
			a.Delta = new(wire.Encoder).Encode(l)
		}
	case wire.Preview:
		return s.preview(ctx, call)
	case wire.Stop:
		return oneReport(s.stop(ctx, call, hurry))
	default:
		return answerPlainly(ctx, s.Engine, call)
	}
	return a, err
}

// answerPlainly does a call that needs no memory of its link.
func answerPlainly(ctx context.Context, e Engine, call wire.Call) (a wire.Answer, err error) {
	switch {
	case call.Op == wire.Why:
		a.Why, err = e.Why(ctx, call.Text)
	case call.Op == wire.Problems:
		a.Findings, err = e.Problems(ctx, call.Text)
	case call.Op == wire.Detail:
		a.Detail, err = e.Detail(ctx, call.ID, call.Flag)
	case call.Op == wire.Variable:
		a.Text, err = e.Variable(ctx, call.ID, call.Text)
	case call.Op == wire.Plan:
		a.Plan, err = e.Plan(ctx, call.Request)
	case call.Op == wire.Log:
		a.Reports, err = e.Log(ctx)
	case call.Op == wire.History:
		a.Spans, err = e.History(ctx, call.From, call.To)
	case call.Op == wire.Keep:
		_, err = e.Keep(ctx, call.Text, call.Flag)
	case call.Op == wire.Mark:
		a.At, err = e.ToggleMark(ctx, call.ID)
	case call.Op == wire.Control && call.Control != nil:
		return oneReport(e.Control(ctx, *call.Control, call.Flag))
	default:
		err = cannot(call)
	}
	return a, err
}

func cannot(call wire.Call) error { return fmt.Errorf("this agtree cannot do %.40q", call.Op) }

func oneReport(report *view.Report, err error) (wire.Answer, error) {
	if err != nil {
		return wire.Answer{}, err
	}
	return wire.Answer{Reports: []*view.Report{report}}, nil
}

func (s *server) stop(ctx context.Context, call wire.Call, hurry <-chan struct{}) (*view.Report, error) {
	if call.Options == nil {
		return nil, cannot(call)
	}
	call.Options.Hurry, call.Options.Progress = hurry, func(p view.Progress) {
		if len(s.answers) < backlog/2 {
			s.answers <- wire.Answer{Seq: call.Seq, Progress: &p, At: time.Now()}
		}
	}
	return s.Stop(ctx, call.Plan, *call.Options)
}

// preview does not send a plan that the caller has already.
func (s *server) preview(ctx context.Context, call wire.Call) (wire.Answer, error) {
	plan, err := s.Preview(ctx, call.Request)
	if err != nil {
		return wire.Answer{}, err
	}
	timeless := *plan
	timeless.Report = new(*plan.Report)
	timeless.Made, timeless.Report.Started = 0, time.Time{}
	encoded, _ := json.Marshal(timeless)
	a := wire.Answer{Digest: fmt.Sprintf("%.8x", sha256.Sum256(encoded)), Made: plan.Made}
	if a.Digest != call.Text {
		a.Plan = plan
	}
	return a, nil
}
