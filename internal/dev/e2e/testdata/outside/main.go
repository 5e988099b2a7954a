// Command outside is built as a module of its own. It prints each agent's
// verdict through package engine or, given a pid, stops it through the API of 0.1.0.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

type eyes struct{ *proctable.Reader }

func (e eyes) Look() (*model.Forest, error) {
	return model.Build(model.Facts{Snapshot: must(e.Snapshot()), Catalog: model.NewCatalog(nil, nil)}), nil
}

func equip([]byte, proctable.ID) (actions.Options, error) {
	reader := proctable.NewReader(proctable.Options{Markers: model.NewCatalog(nil, nil).Markers()})
	return actions.Options{Timing: actions.DefaultTiming, Eyes: eyes{reader}}, nil
}

func main() {
	switch {
	case os.Args[0] == model.KeeperProgram:
		os.Exit(actions.Keep(os.Args[1:], equip))
	case len(os.Args) == 1:
		e := must(engine.Open(context.Background(), engine.Options{}))
		defer e.Close()
		for _, a := range must(e.Look(context.Background(), view.Query{})).Agents {
			fmt.Println(a.ID, a.Verdict, a.Source, len(a.Processes))
		}
	case os.Args[1] == "run":
		os.Exit(must(actions.Contain(actions.Containment{Command: os.Args[2:], Timing: actions.DefaultTiming}, equip)))
	default:
		options := must(equip(nil, proctable.ID{}))
		request := actions.Request{Targets: []actions.Target{must(actions.ParseTarget(os.Args[1]))}}
		plan := must(actions.NewPlan(must(options.Eyes.Look()), nil, request))
		report := actions.Start(plan, options).Wait()
		fmt.Println(plan.Targets[0].Names().Kind, report.Outcome == actions.Stopped, report.Count(actions.Exited, actions.Zombie))
	}
}
