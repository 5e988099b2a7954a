package remote

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/cli/remote/wire"
	"github.com/agtree/agtree/view"
)

// Engine is what one host can do. This machine's is an *engine.Engine, which has the meanings, and any other's is a *far.
type Engine interface {
	LookWhere(ctx context.Context, q view.Query, where string) (*view.Listing, error)
	Problems(ctx context.Context, where string) (*view.Findings, error)
	Why(ctx context.Context, target string) (*view.Why, error)
	Plan(context.Context, view.Request) (*view.Plan, error)
	Stop(context.Context, *view.Plan, view.StopOptions) (*view.Report, error)
	Control(ctx context.Context, c view.Control, dryRun bool) (*view.Report, error)
	Keep(ctx context.Context, target string, keep bool) (view.ID, error)
	Log(context.Context) ([]*view.Report, error)
	History(ctx context.Context, from, to time.Time) ([]*view.Span, error)

	// These are for a display.
	Refresh(context.Context, view.Query) (*view.Listing, error)
	Preview(context.Context, view.Request) (*view.Plan, error)
	Detail(ctx context.Context, id view.ID, full bool) (*view.Detail, error)
	Variable(ctx context.Context, id view.ID, name string) (string, error)
	ToggleMark(ctx context.Context, agent view.ID) (time.Time, error)
	Jump(ctx context.Context, agent view.ID) (did string, err error)
}

// host is one machine of a fleet.
type host struct {
	Engine
	name   string
	number hostNumber
	// listing is the latest that a refresh has had of it.
	listing atomic.Pointer[view.Listing]
}

// hostNumber tells hosts apart in their identities. This machine's is 0.
type hostNumber uint64

func numberIn(id view.ID) hostNumber { return hostNumber(id.Start >> hostShift) }

// qualify returns an identity of that host as the fleet knows it.
func (n hostNumber) qualify(id view.ID) view.ID {
	return view.ID{PID: id.PID, Start: bare(id).Start | uint64(n)<<hostShift}
}

// bare returns an identity as its own host knows it. That of a container's row is the same everywhere.
func bare(id view.ID) view.ID {
	if id.PID != 0 {
		id.Start &= 1<<hostShift - 1
	}
	return id
}

// Bare gives a value from Look the identities that its hosts know, for printing.
func Bare(l *view.Listing) { _ = wire.Rewrite(l, wire.Rewriting{ID: bare}) }
