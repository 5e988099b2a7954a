package filter_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/sim"
	madeup "github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/engine/git"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// machine has agtree, pid 135, run by a tool of the busy claude 100.
func machine(self int) *view.Listing {
	const recent = 355_900
	proc, late := madeup.Process, madeup.Start(recent)
	uid := func(uid int) madeup.Option { return func(p *proctable.Process) { p.UID = uid } }
	processes := []proctable.Process{
		proc(100, 1, "claude"),
		proc(110, 100, "mcp-server", func(p *proctable.Process) { p.Stdin = "pipe:[1]" }),
		proc(120, 100, "npm run dev", madeup.Session(120)), proc(121, 120, "node vite", madeup.Session(120), func(p *proctable.Process) { p.Load, p.RSS = 0.95, 3<<30 }),
		proc(130, 100, "bash -c agtree", late, madeup.Session(130)), proc(135, 130, "agtree", late, madeup.Session(130)),
		proc(136, 130, "tail", late, madeup.Session(130), func(p *proctable.Process) { p.Stdin = "pipe:[2]" }),
		proc(140, 100, "pytest", late, madeup.Session(140)), proc(141, 140, "codex", late, madeup.Session(140)), proc(142, 141, "sleep 1", late, madeup.Session(142)),
		proc(143, 140, "node root.js", late, madeup.Session(140)), proc(150, 100, "tmux", late, madeup.Session(150)),
		proc(200, 1, "gemini"), proc(210, 1, "sleep 9", madeup.Env("GEMINI_CLI=1")),
		proc(300, 1, "next dev", madeup.Env("CLAUDE_PID=99")), proc(310, 1, "theirs", madeup.Env("CLAUDE_PID=98")),
		proc(400, 1, "node stranger.js"),
	}
	for i := range processes {
		if uid(os.Geteuid())(&processes[i]); processes[i].PID == 143 || processes[i].PID == 310 {
			uid(47311)(&processes[i])
		}
	}
	snapshot := madeup.Snapshot(processes...)
	snapshot.Self = self
	f := sim.BuildWithStatus(snapshot, func(kind *catalog.Kind, _ *proctable.Process) model.Status {
		says := map[string]string{"claude": view.Busy, "gemini": view.Waiting}[kind.Name]
		return model.Status{Cwd: "/src/node-" + kind.Name, Activity: model.Activity{Says: says, Turn: model.Turn{Start: 59 * time.Minute, Source: model.SourceStatus}}}
	})
	look := present.Look{
		Forest: f, Ports: map[proctable.ID][]int{{PID: 121, Start: 121}: {3000}, {PID: 300, Start: 300}: {30001}},
		Places: map[string]git.Place{"/src/node-gemini": {Project: "web", Branch: "fix/login"}}, Awake: time.Hour,
		Activity: func(id proctable.ID) present.Activity {
			return present.Activity{Last: map[bool]time.Duration{true: time.Hour, false: time.Minute}[id.PID == 121]}
		},
	}
	l := new(present.Presenter).Listing(look, f.Standing(), true)
	for kind, pids := range map[string][]int{"stale": {120, 121}, "duplicate": {110}, "outdated": {200}, "leftover": {300}} {
		problem := &view.Problem{Kind: kind}
		for _, pid := range pids {
			problem.Processes = append(problem.Processes, f.Node(pid).ID)
		}
		l.Problems = append(l.Problems, problem)
	}
	return l
}

func parse(t *testing.T, written string) filter.Filter {
	t.Helper()
	f, err := filter.Parse(written)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func pids(subjects []*filter.Subject) (pids []int) {
	for _, s := range subjects {
		pids = append(pids, s.PID)
	}
	return pids
}

func TestWhatIsActedOn(t *testing.T) {
	for written, want := range map[string]string{
		"live":                   "[140] but [141 143]",
		"live user:*":            "[140] but [141]",
		"node":                   "[121] but []",
		":3000":                  "[121] but []",
		"mine":                   "[120 140] but [141 143]",
		"mine service":           "[110] but []",
		"mine :30001":            "[] but []",
		"leftover":               "[300] but []",
		"leftover user:47311":    "[310] but []",
		"npm !vite":              "[] but []",
		"pytest !root.js user:*": "[140] but [141 143]",
		"waiting":                "[200] but []",
		"busy":                   "[] but []",
		"agent quiet:30m":        "[141 200] but []",
		"agent mem:20M":          "[141 200] but []",
		"busy :3000":             "[121] but []",
		"!busy !leftover":        "[142] but []",
		"kind:gemini":            "[] but []",
		"kind:gemini suspect":    "[210] but []",
		"tmux":                   "[] but []",
		"tmux spared":            "[150] but []",
		"settled quiet:30m":      "[] but []",
		"cpu:90":                 "[121] but []",
		"dir:/src/node-claude older:30m !service": "[120] but []",
		"dir:/src/node":               "[] but []",
		"agent branch:fix/*":          "[200] but []",
		"dir:/src/node-cl* older:30m": "[120] but []",
		"dir:*claude/ older:30m":      "[120] but []",
		"node !dir:/src/*-claude":     "[] but []",
		"kind:CL* settled":            "[120] but []",
		"kind:claude !settled !live":  "[300] but []",
		"mcp-server":                  "[110] but []",
		"110":                         "[110] but []",
		"agent host:far":              "[] but []",
		"is:problem":                  "[110 120 300] but []",
		"IS:Stale":                    "[120] but []",
		"is:leftover":                 "[300] but []",
		"is:outdated":                 "[] but []",
		"waiting is:problem":          "[] but []",
		"agent is:outdated":           "[200] but []",
		"waiting !is:outdated":        "[] but []",
	} {
		s := parse(t, written).Select(machine(135), filter.Limits{})
		if got := fmt.Sprint(pids(s.Take), " but ", pids(s.Leave)); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func TestWhatIsShown(t *testing.T) {
	for written, want := range map[string]string{
		"login": "[200 210]", "waiting": "[200 210]", "200": "[200 210]", "stranger": "[400]", `"npm run"`: "[100 120]", ":3000": "[100 121]", "sleep 1": "[100 141 142]",
	} {
		var got []int
		for p := range parse(t, written).Narrow(machine(135)).Processes() {
			got = append(got, p.PID)
		}
		if slices.Sort(got); fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", written, got, want)
		}
	}
}

func TestWhichProblemsAreListed(t *testing.T) {
	for written, want := range map[string]string{
		"vite": "[stale]", "!npm": "[duplicate leftover]", "dir:/src": "[duplicate stale]", "agent kind:gemini": "[outdated]",
	} {
		var got []string
		for _, p := range parse(t, written).Problems(machine(135)) {
			got = append(got, p.Kind)
		}
		if slices.Sort(got); fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", written, got, want)
		}
	}
}

func TestMineNeedsAnAgent(t *testing.T) {
	for self, want := range map[int]string{135: "<nil>", 400: "no agent", 150: "shared program", 300: "no agent"} {
		if err := parse(t, "!mine").Check(machine(self)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("as %d: got %v", self, err)
		}
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for written, want := range map[string]string{
		"age:5m": `no field "age:"`, "older:5": "no unit", "mem:512": "no unit", "cpu:NaN": "below zero", ":x": "not a port", "! live": "empty", `dir:"a`: "not closed", "kind:": "needs a value",
	} {
		if _, err := filter.Parse(written); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", written, err)
		}
	}
}

func FuzzFilter(f *testing.F) {
	for _, seed := range []string{"live !mine", `dir:"/a b" older:1d`, "agent user:* :3000", "“x y” cpu:5%", "branch:[*"} {
		f.Add(seed)
	}
	l := machine(135)
	f.Fuzz(func(t *testing.T, written string) {
		parsed, err := filter.Parse(written)
		if err != nil {
			return
		}
		parsed.Narrow(l)
		for _, s := range parsed.Select(l, filter.Limits{}).Take {
			if s.Agent == nil && s.Group == nil || s.Asker || s.User != l.Asker.User && !parsed.Names("user") || s.IsAgent() && !parsed.Names("agent", "abandoned", "busy", "waiting", "idle") {
				t.Errorf("%q takes %d", written, s.PID)
			}
		}
	})
}
