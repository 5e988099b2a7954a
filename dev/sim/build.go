package sim

import (
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// Build builds a forest with these answers to its questions.
func Build(facts model.Facts, answer func(model.Question) any) *model.Forest {
	facts.Readings = &model.Readings{}
	f := model.Build(facts)
	for facts.Readings.Answer(answer) {
		f = model.Build(facts)
	}
	return f
}

// BuildWithStatus builds the forest of a snapshot whose agents say what status returns.
func BuildWithStatus(s *proctable.Snapshot, status func(*catalog.Kind, *proctable.Process) model.Status) *model.Forest {
	return Build(model.Facts{Snapshot: s, Catalog: programs}, func(q model.Question) any {
		if q, asksThat := q.(model.StatusOf); asksThat {
			return status(q.Kind, s.Find(q.Process.PID))
		}
		return nil
	})
}
