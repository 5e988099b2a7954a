package ui

import (
	"context"
	"time"

	"github.com/agtree/agtree/view"
)

// Engine is all that the console asks of a machine; package engine has the
// meanings. Only Preview is called from the console's own goroutine, and must not block.
type Engine interface {
	Refresh(context.Context, view.Query) (*view.Listing, error)
	Detail(ctx context.Context, id view.ID, full bool) (*view.Detail, error)
	Variable(ctx context.Context, id view.ID, name string) (string, error)
	Control(ctx context.Context, c view.Control, dryRun bool) (*view.Report, error)
	Preview(context.Context, view.Request) (*view.Plan, error)
	Stop(context.Context, *view.Plan, view.StopOptions) (*view.Report, error)
	Log(context.Context) ([]*view.Report, error)
	History(ctx context.Context, from, to time.Time) ([]*view.Span, error)
	Keep(ctx context.Context, target string, keep bool) (view.ID, error)
	ToggleMark(ctx context.Context, agent view.ID) (time.Time, error)
	Jump(ctx context.Context, agent view.ID) (did string, err error)
}
