package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/stage"
)

// buildOutside builds testdata/outside as a module of its own, which cannot import what is internal.
func buildOutside(t *testing.T) {
	dir := t.TempDir()
	root, _ := filepath.Abs("../..")
	for from, to := range map[string]string{"testdata/outside/main.go": "main.go", root + "/go.mod": "go.mod", root + "/go.sum": "go.sum"} {
		content, err := os.ReadFile(from)
		if to == "go.mod" {
			const module = "github.com/agtree/agtree"
			content = fmt.Appendf(nil, "%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", strings.Replace(string(content), module, "outside", 1), module, root)
		}
		if err != nil || os.WriteFile(filepath.Join(dir, to), content, 0o600) != nil {
			t.Fatalf("copying %s: %v", from, err)
		}
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Join(stage.Bin(t), "outside"))
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestAProgramOutsideTheModule(t *testing.T) {
	if !stage.Inside() {
		buildOutside(t)
	}
	scenes(t, map[string]func(*stage.Stage){
		"gets the verdicts of the commands": func(s *stage.Stage) {
			s.Write(".config/agtree/config.toml", "[[agent]]\nkind = 'mybot'\nprograms = ['mybot']")
			s.Start(claude("agent", orphan(proc{Name: "old"})), proc{Name: "mybot", Children: []proc{unmarked(proc{Name: "parent", Children: []proc{{Name: "job"}}})}})
			list(s)
			s.Kill("parent")
			nextTick()
			s.Write(".claude/sessions/"+s.Arg("agent")+".json", fmt.Sprintf(`{"procStart":%q,"promptedAt":%d}`, stage.Stat(s.PID("agent"), 22), time.Now().UnixMilli()))
			want := ""
			for _, a := range list(s).Agents {
				want += fmt.Sprintln(a.ID, a.Verdict, a.TurnSource, len(a.Processes))
			}
			equal(s, "what it prints", s.Begin(s.Command("outside"))().Want(0, "settled status-file 1", "live agent-start 1").Stdout, want)
		},
	})
}
