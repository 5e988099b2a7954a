package engine

import (
	"testing"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

func TestWhenAnAgentHasGoneToWork(t *testing.T) {
	const began = 100 * time.Second
	look := func(says string, since, prompted int) *model.Agent {
		turn := model.Turn{Start: time.Duration(prompted) * time.Second, Source: model.SourceHook}
		return &model.Agent{Says: says, Activity: model.Activity{Since: time.Duration(since) * time.Second}, Turn: turn}
	}
	idle, asking := look(view.Idle, 90, 80), look(view.Waiting, 90, 80)
	justStarted := look(view.Idle, 102, 101)
	justStarted.Turn.Source = model.SourceStart
	for name, c := range map[string]struct {
		looks []*model.Agent
		want  bool
	}{
		"still idle":                          {[]*model.Agent{idle, idle}, false},
		"still asking":                        {[]*model.Agent{asking, asking}, false},
		"prompted, but yet to say so":         {[]*model.Agent{idle, look(view.Idle, 90, 101)}, false},
		"idle since its own start":            {[]*model.Agent{justStarted}, false},
		"at work before the wait began":       {[]*model.Agent{look(view.Busy, 99, 99), look(view.Idle, 0, 99)}, true},
		"a whole turn between two looks":      {[]*model.Agent{idle, look(view.Idle, 102, 101)}, true},
		"a brief turn that had just begun":    {[]*model.Agent{look(view.Idle, 90, 99), look(view.Idle, 101, 99)}, true},
		"a brief turn that had just ended":    {[]*model.Agent{look(view.Idle, 100, 99)}, false},
		"answered, and asking again":          {[]*model.Agent{asking, look(view.Waiting, 102, 80)}, true},
		"prompted, and never says its status": {[]*model.Agent{look("", 0, 80), look("", 0, 101)}, true},
	} {
		var seen candidate
		got := false
		for _, a := range c.looks {
			got = seen.hasGoneToWork(a, began)
		}
		if got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
