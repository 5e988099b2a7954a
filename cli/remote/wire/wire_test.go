package wire

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

func sample() *view.Listing {
	process := func(pid int, below int32) *view.Process {
		return &view.Process{ID: view.ID{PID: pid, Start: 1}, PID: pid, Below: below}
	}
	tree := view.Trees{process(2, 3), process(3, 2), process(4, 1), process(5, 0)}
	outer := &view.Agent{Judgement: view.Judgement{ID: tree[1].ID}, Core: tree[1], Launchers: 1, Processes: view.Trees{tree[0], tree[2], tree[3]}}
	inner := &view.Agent{Judgement: view.Judgement{ID: tree[2].ID}, Core: tree[2], Nested: true, Processes: tree[3:]}
	left := &view.Group{Owner: view.Owner{Gone: true}, Key: "k", Processes: view.Trees{process(9, 0)}}
	problems := []*view.Problem{{Kind: "leftover"}}
	return &view.Listing{Agents: []*view.Agent{outer, inner}, Leftovers: []*view.Group{left}, Suspects: []*view.Group{}, Problems: problems}
}

func TestOnlyChangesCross(t *testing.T) {
	var stream bytes.Buffer
	var encoder Encoder
	var decoder Decoder
	l, writer := sample(), NewWriter(&stream, true)
	first, second := encoder.Encode(l), encoder.Encode(l)
	if len(second.Processes)+len(second.Sections)+len(second.Members)+len(second.Order)+len(second.Problems) > 0 {
		t.Errorf("a quiet listing sent %+v", second)
	}
	_, _ = writer.Send(first), writer.Send(second)
	for reader, i := NewReader(&stream, true), 0; i < 2; i++ {
		var delta Delta
		if err := reader.Receive(&delta); err != nil {
			t.Fatal(err)
		}
		if got, err := decoder.Decode(&delta); err != nil || !reflect.DeepEqual(got.Agents, l.Agents) || len(got.Leftovers)+len(got.Problems) != 2 {
			t.Errorf("listing %d came as %+v, %v", i, got, err)
		}
	}
}

func TestHostileListingsAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*Delta){
		"a tree that overruns": func(d *Delta) { d.Processes[3].Below = 1 },
		"a process twice":      func(d *Delta) { d.Members[1].IDs = d.Members[0].IDs[3:] },
		"too many launchers":   func(d *Delta) { d.Sections[0].Agents[1].Launchers = 2 },
		"an empty group":       func(d *Delta) { d.Members[1].IDs = nil },
		"a container's pid":    func(d *Delta) { d.Processes[4].ID.PID, d.Members[1].IDs[0].PID = 0, 0 },
	} {
		delta := new(Encoder).Encode(sample())
		spoil(delta)
		if _, err := new(Decoder).Decode(delta); err == nil {
			t.Errorf("%s was taken", name)
		}
	}
}

func TestFramesAreBounded(t *testing.T) {
	var bomb bytes.Buffer
	_ = NewWriter(&bomb, true).Send(Answer{Text: strings.Repeat("x", MostFrame)})
	if err := NewReader(&bomb, true).Receive(new(Answer)); err == nil || !strings.Contains(err.Error(), "over 32 MB") {
		t.Errorf("a frame that unpacks without end gave %v", err)
	}
	if err := NewReader(strings.NewReader(`{"reports":[null]}`), false).Receive(new(Answer)); err == nil {
		t.Error("a nil report was taken")
	}
}

func FuzzDecoder(f *testing.F) {
	seed, _ := json.Marshal(Answer{Delta: new(Encoder).Encode(sample())})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, frames []byte) {
		var decoder Decoder
		for reader := NewReader(bytes.NewReader(frames), false); ; {
			var answer Answer
			if reader.Receive(&answer) != nil {
				return
			}
			l, err := decoder.Decode(answer.Delta)
			if err != nil {
				return
			}
			met := map[view.ID]bool{}
			for s := range filter.Subjects(l) {
				if met[s.ID] && s.Container == nil {
					t.Fatalf("%s is there twice", s.ID)
				}
				met[s.ID] = true
			}
		}
	})
}

func TestALongListIsRefusedBeforeItIsDecoded(t *testing.T) {
	for _, item := range []string{"null,", " 0 ,", `"",`, "[],"} {
		line := `{"reports":[{"processes":[` + strings.Repeat(item, 2*mostProcesses) + "null]}]}"
		if err := NewReader(strings.NewReader(line), false).Receive(new(Answer)); err == nil || !strings.Contains(err.Error(), "too many parts") {
			t.Errorf("a list of %s gave %v", item, err)
		}
	}
	if text := `{"text":"\"[` + strings.Repeat(",", 2*mostProcesses) + `"}`; hasTooManyParts([]byte(text)) {
		t.Error("commas in a string were counted")
	}
}
