package model

import (
	"testing"
	"time"

	"github.com/agtree/agtree/dev/table"
)

func TestAContainerThatIsListedBeforeItsEventWaitsForThat(t *testing.T) {
	snapshot := table.Snapshot(proc(10, 1, "claude"), proc(20, 10, "docker run -d --name web busybox"))
	snapshot.Began = snapshot.Now
	run := snapshot.Find(20)
	clients := []ClientFacts{{Process: run.ID, Command: ClientCommand(run)}}
	heard := map[string]Witness{"1": Witness{}.With(build(given{Facts: Facts{Snapshot: snapshot, Engines: Engines{Clients: clients}}}))}
	for name, c := range map[string]struct {
		announced bool
		age       time.Duration
		witnesses map[string]Witness
		want      string
	}{
		"its event is due":    {true, time.Second, nil, ""},
		"its event has come":  {true, time.Second, heard, "client"},
		"its event is lost":   {true, time.Minute, nil, "suspect"},
		"nobody hears events": {false, time.Second, nil, "suspect"},
	} {
		created := snapshot.Wall.Add(-c.age)
		web := ContainerFacts{ID: "1", Name: "web", Image: "busybox", Created: created, Started: created, Announced: c.announced}
		facts := given{Facts: Facts{Snapshot: snapshot, Witnesses: c.witnesses, Engines: Engines{Containers: []ContainerFacts{web}, Clients: clients}}}
		got := ""
		for _, container := range build(facts).Node(10).AsAgent().Containers {
			got += container.Evidence.String()
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
