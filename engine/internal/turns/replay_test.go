package turns

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agtree/agtree/dev/sim"
	"github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// replay builds the forest of a recording. The holder is the pid that had its logs open.
func replay(t *testing.T, name string, holder int) *model.Forest {
	var recording struct {
		UnixTime  float64 `json:"unix_time"`
		Uptime    float64
		Files     map[string]string
		Processes []struct {
			Stat, Exe, Stdin, Cwd string
			Argv                  []string
			Env                   map[string]string
		}
	}
	content, err := os.ReadFile("testdata/" + name + ".json")
	must(t, err)
	must(t, json.Unmarshal(content, &recording))

	root, wall := t.TempDir(), time.UnixMicro(int64(recording.UnixTime*1e6))
	var open []string
	for path, content := range recording.Files {
		write(t, root+path, content)
		must(t, os.Chtimes(root+path, wall, wall))
		open = append(open, root+path)
	}
	var processes []proctable.Process
	folders := map[int]string{}
	for _, recorded := range recording.Processes {
		p, err := proctable.ParseStat([]byte(recorded.Stat + "\n"))
		must(t, err)
		p.Details = &proctable.Details{
			Argv: recorded.Argv, Exe: recorded.Exe, Stdin: recorded.Stdin, Known: true, Places: proctable.Vars("HOME=" + root + "/home/op"),
		}
		folders[p.PID], p.HasPWD = recorded.Cwd, recorded.Env["PWD"] != ""
		for _, name := range catalog.New(nil, nil).Markers() {
			if value, set := recorded.Env[name]; set {
				p.Markers += proctable.Vars(name + "=" + value + "\x00")
			}
		}
		processes = append(processes, p)
	}
	snapshot := table.Snapshot(processes...)
	snapshot.Clock = proctable.Clock{Now: time.Duration(recording.Uptime * float64(time.Second)), Wall: wall}

	reader := NewReader(nil)
	reader.Cwd = func(pid int) string { return folders[pid] }
	reader.OpenFiles = func(pid int) []string { return map[int][]string{holder: open}[pid] }
	return sim.BuildWithStatus(snapshot, reader.For(snapshot))
}

// account is a line for each agent, and then one for each sort of member with their pids.
func account(f *model.Forest) (lines []string) {
	for _, a := range slices.Concat(f.Agents, f.Leftovers, f.Strays) {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %d %s %s %s", a.Kind, a.ID.PID, a.Verdict, a.Turn.Source, a.Says)))
		for _, thread := range a.Threads {
			lines = append(lines, fmt.Sprintf("thread %s %s", thread.Verdict, thread.Turn.Source))
		}
		at := map[string]int{}
		for n := range f.All() {
			if n.Agent != a || n == a.Core {
				continue
			}
			sort := strings.TrimSpace(n.Evidence.String() + " " + n.Mark.String())
			if n.Spared != nil {
				sort = "spared"
			}
			if at[sort] == 0 {
				at[sort], lines = len(lines), append(lines, sort+":")
			}
			lines[at[sort]] += fmt.Sprint(" ", n.PID)
		}
	}
	return lines
}

func TestRecordedAgents(t *testing.T) {
	for name, c := range map[string]struct {
		holder int
		want   []string
	}{
		"claude": {0, []string{
			"claude 15 live status-file busy", "child service: 33 34 156 157", "marker live: 79 80", "child live: 108 110 124 126 137 138",
		}},
		"claude-idle": {0, []string{
			"claude 15 live status-file waiting for you", "child service: 33 34 142 143", "marker live: 77 78", "child live: 106 108 134 135",
		}},
		"codex": {53, []string{
			"codex 15 unknown agent-start", "spared: 136",
			"codex-daemon 53 live status-file in a turn", "thread live status-file",
			"child service: 202 204 244 245", "marker live: 265", "child live: 276 291 292 302",
		}},
		"codex-idle": {50, []string{
			"codex 15 unknown agent-start", "spared: 129",
			"codex-daemon 50 live status-file idle", "thread live status-file",
			"child service: 202 203 238 239", "marker live: 263", "child live: 274 285 286",
		}},
		"codex-no-daemon": {15, []string{
			"codex 15 live status-file in a turn", "child service: 127 128 169 171", "marker live: 188", "child live: 200 217 218 228",
		}},
		"pi": {0, []string{
			"pi 22 live agent-start", "child service: 54 55 116 117", "marker live: 69 70 86", "child live: 93 108 109",
		}},
		"kilo": {0, []string{
			"kilo 29 live agent-start", "launcher: 22", "child service: 112 113 147 148", "marker live: 206 207 237",
			"child live: 256 257 277",
		}},
		"claude-acp": {0, []string{
			"claude-acp 24 live status-file busy", "claude 42 live status-file busy", "child service: 71 72 109 110", "marker live: 133 134",
			"child live: 143 144 154 155 168 169",
		}},
		"claude-bg": {0, []string{
			"claude 17 live status-file waiting for you", "child service: 36 37 148 149", "marker live: 82 83", "child live: 92 94 127 128",
			"claude 164 unknown agent-start", "claude-daemon 181 live agent-start", "child service: 187 188 192 219 220 244 245 262 267", "claude 196 live status-file idle",
			"child service: 284 285 349 350", "marker live: 321",
		}},
		"opencode2": {0, []string{
			"opencode 22 unknown agent-start", "opencode-daemon 32 live agent-start", "thread live agent-start", "thread live agent-start",
			"child live: 63 123 136 137 197", "marker live: 94 95 111 171", "opencode 148 unknown agent-start",
		}},
		"cline": {0, []string{
			"cline 46 live agent-start", "child service: 94 95 124 125", "child live: 193", "cline-daemon 89 live agent-start",
			"child service: 259 260 278 279", "child live: 325", "cline 218 unknown agent-start", "cline 0",
			"suspect live: 174 175 185 204 205 305",
		}},
		"gemini-prompted": {0, []string{
			"gemini 31 live status-file", "launcher: 17", "child service: 91 92 122 123", "suspect live: 142",
			"child live: 151 153 154 166 168 169 178 179",
		}},
		"qwen-prompted": {0, []string{
			"qwen 42 live status-file", "launcher: 17 24", "marker live: 107", "child live: 121 132 144 145",
		}},
		"copilot": {0, []string{
			"copilot 26 live status-file busy", "launcher: 15", "child service: 80 81 111 112", "marker live: 140 141", "child live: 151 163 176 177",
		}},
		"gemini": {0, []string{
			"gemini 27 live agent-start", "launcher: 15", "child service: 77 78 104 105", "suspect live: 124",
			"child live: 133 135 136 146 148 149 160 161",
		}},
		"opencode": {0, []string{
			"opencode 15 live agent-start", "child service: 45 46 80 81", "marker live: 144 145 169", "child live: 190 204 205",
		}},
		"qwen": {0, []string{
			"qwen 38 live agent-start", "launcher: 15 22", "child service: 84 91 108 109", "marker live: 124", "child live: 140 151 165 166",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, account(replay(t, name, c.holder))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRecordedCommandsAreReadable(t *testing.T) {
	for name, commands := range map[string]map[int]string{
		"claude": {108: "npm run dev", 34: "sticky-mcp.js", 156: "mcp-server-filesystem /home/op/shop", 157: "mcp-server-filesystem /home/op/shop"},
		"gemini": {146: "node slow-test.js", 27: "gemini -m gemini-2.5-flash --yolo -i STAGE"},
	} {
		f := replay(t, name, 0)
		for pid, want := range commands {
			if got := f.Node(pid).Command(); got != want {
				t.Errorf("%s, pid %d: got %q, want %q", name, pid, got, want)
			}
		}
	}
}
