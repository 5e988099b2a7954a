package present

import (
	"reflect"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

func TestEveryFieldIsCompared(t *testing.T) {
	others := []any{&view.Container{}, 1, "x", true, []int{1}, []string{"x"}, []view.ID{{PID: 1}}, view.ID{PID: 1}, view.At(time.Unix(1, 0))}
	for field := range reflect.TypeFor[view.Process]().Fields() {
		var changed view.Process
		for _, other := range others {
			if value := reflect.ValueOf(other); value.CanConvert(field.Type) {
				reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index).Set(value.Convert(field.Type))
			}
		}
		if same(&view.Process{}, &changed) {
			t.Errorf("a change of %s would not be shown", field.Name)
		}
	}
}

func TestOnlyWhatIsUnchangedIsShared(t *testing.T) {
	var p Presenter
	list := func(processes ...proctable.Process) []*view.Process {
		f := model.Build(model.Facts{Snapshot: table.Snapshot(processes...), Catalog: catalog.New(nil, nil)})
		return p.Listing(Look{Forest: f}, f.Standing(), false).Agents[0].Processes
	}
	agent, quiet := table.Process(10, 1, "claude"), table.Process(20, 10, "quiet")
	before := list(agent, quiet, table.Process(21, 10, "sh"))
	after := list(agent, quiet, table.Process(21, 10, "make"))
	if before[0] != after[0] || before[1].Command != "sh" || after[1].Command != "make" {
		t.Errorf("before: %+v %+v\nafter: %+v %+v", before[0], before[1], after[0], after[1])
	}
}
