// Package actions stops processes: the guards, the plan, the ladder and its
// report. Most programs want package engine, which does the looking too.
//
// Its one rule: no code outside it sends a signal, and it sends one only through
// a handle whose identity has been verified.
package actions

import (
	"time"

	"github.com/agtree/agtree/actions/internal/kernel"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Observer is how a stop sees the whole table. A stop has its Observer to itself.
type Observer interface {
	// Look reads everything afresh.
	Look() (*model.Forest, error)
	// LookAndMeasure also reads members' memory, for at most so long. It is for a look whose sizes are acted on, or reported.
	LookAndMeasure(budget time.Duration) (*model.Forest, error)
	// Answer reads what the judgement of a newcomer asks for.
	Answer(model.Question) any
	// Newcomers is proctable.Reader.Newcomers.
	Newcomers(skip func(pid int) bool, visit func(*proctable.Process)) (slipped bool, err error)
}

// Kernel is every other read and every signal of a stop, and its clock.
type Kernel = kernel.Kernel

// SignalMode returns the strongest mode that works here, found by trying.
func SignalMode() view.Mode { return kernel.Real.Mode() }
