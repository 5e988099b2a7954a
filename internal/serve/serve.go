// Package serve is the far end of a link: it answers calls with this machine's engine.
//
// Its one rule: a stop that has begun runs to its end, whatever becomes of the link.
package serve

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/filter"
	"github.com/agtree/agtree/internal/wire"
	"github.com/agtree/agtree/view"
)

// backlog is how many answers may wait for a slow link. Progress is dropped well before that.
const backlog = 256

type server struct {
	*engine.Engine
	answers chan wire.Answer
	// glancing guards encoder.
	glancing sync.Mutex
	encoder  wire.Encoder
	// hurries has a function for each stop that is under way, by the Seq of its call.
	hurries sync.Map
}

// Run serves until its input or the context ends, and then waits for each stop that has begun.
func Run(ctx context.Context, in io.Reader, out io.Writer, version string, readOnly bool) error {
	if _, err := fmt.Fprintf(out, "%s%d %s\n", wire.Greeting, wire.Protocol, version); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s, calls, writer := &server{answers: make(chan wire.Answer, backlog)}, make(chan wire.Call), wire.NewWriter(out, true)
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
		s.Engine, err = engine.Open(ctx, engine.Options{Host: o.Host, ReadOnly: readOnly || o.ReadOnly, Tag: o.Tag, Roots: o.Roots})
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
	case wire.Glance:
		s.glancing.Lock()
		defer s.glancing.Unlock()
		var l *view.Listing
		if l, err = s.Glance(ctx, call.Query); err == nil {
			a.Delta = s.encoder.Encode(l)
		}
	case wire.Look:
		var l *view.Listing
		if l, err = LookWhere(ctx, s.Engine, call.Query, call.Text); err == nil {
			a.Delta = new(wire.Encoder).Encode(l)
		}
	case wire.Why:
		a.Why, err = s.Why(ctx, call.Text)
	case wire.Detail:
		a.Detail, err = s.Detail(ctx, call.ID, call.Flag)
	case wire.Variable:
		a.Text, err = s.Variable(ctx, call.ID, call.Text)
	case wire.Preview:
		return s.preview(ctx, call)
	case wire.Plan:
		a.Plan, err = s.Plan(ctx, call.Request)
	case wire.Log:
		a.Reports, err = s.Log(ctx)
	case wire.History:
		a.Spans, err = s.History(ctx, call.From, call.To)
	case wire.Keep:
		_, err = s.Keep(ctx, call.Text, call.Flag)
	case wire.Mark:
		a.At, err = s.ToggleMark(ctx, call.ID)
	default:
		a.Reports = make([]*view.Report, 1)
		if a.Reports[0], err = s.change(ctx, call, hurry); err != nil {
			a.Reports = nil
		}
	}
	return a, err
}

func (s *server) change(ctx context.Context, call wire.Call, hurry <-chan struct{}) (*view.Report, error) {
	if call.Op == wire.Control && call.Control != nil {
		return s.Control(ctx, *call.Control, call.Flag)
	} else if call.Op != wire.Stop || call.Options == nil {
		return nil, fmt.Errorf("this agtree cannot do %.40q", call.Op)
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

// LookWhere is Look, narrowed by a filter that is read on the machine that it is about.
func LookWhere(ctx context.Context, e *engine.Engine, q view.Query, written string) (*view.Listing, error) {
	where, err := filter.Parse(written)
	if err != nil {
		return nil, err
	}
	q.Sample = q.Sample || where.NeedsLoad()
	whole, err := e.Look(ctx, q)
	if err == nil {
		err = where.Check(whole)
	}
	if err != nil {
		return nil, err
	}
	return where.Narrow(whole), nil
}
