package hook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/model/agents"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var claudesHook = agents.Find("claude").Hook

var settingsFiles = []string{
	"{}\n",
	`{"z":1,"a":[1.50,"\u00e9"]}`,
	"\ufeff{\r\n\t\"z\": 1,\r\n\t\"a\": {}\r\n}\r\n",
	"\n {\n    \"hooks\": {\n        \"Stop\": [\n            {\"matcher\": \"\", \"hooks\": [{\"type\": \"command\", \"command\": \"say agtree hook\"}]}\n        ]\n    },\n    \"z\": 1\n}",
	`{ "hooks" : { "PreCompact" : [ ] } , "z" : null }`,
}

func TestInstallAndUninstallKeepEveryOtherByte(t *testing.T) {
	for _, before := range settingsFiles {
		installed, err := addEntries(before, claudesHook, "/it's here/agtree")
		must(t, err)
		moved, err := addEntries(installed, claudesHook, "/bin/agtree")
		must(t, err)
		again, err := addEntries(moved, claudesHook, "/bin/agtree")
		must(t, err)
		after, err := removeEntries(again, claudesHook.Events)
		must(t, err)
		start := gjson.Get(strings.TrimPrefix(moved, bom), "hooks.UserPromptSubmit.#.hooks.0.command").Raw
		if start != `["trap 'exit 0' EXIT; /bin/agtree hook --event start 2>/dev/null"]` || again != moved || after != before {
			t.Errorf("%q\nbecame %q\nand then %q", before, moved, after)
		}
	}
}

func TestWhatIsAddedLooksLikeWhatWasThere(t *testing.T) {
	got, err := addEntries("{\r\n\t\"z\": 1\r\n}", claudesHook, "agtree")
	must(t, err)
	var want strings.Builder
	for i, line := range strings.Split(got, "\r\n") {
		if strings.Contains(line, "\n") || strings.HasPrefix(strings.TrimLeft(line, "\t"), " ") {
			t.Errorf("line %d is %q", i, line)
		}
		want.WriteString(line + "\n")
	}
	var pretty bytes.Buffer
	must(t, json.Indent(&pretty, []byte(got), "", "\t"))
	if diff := cmp.Diff(pretty.String()+"\n", want.String()); diff != "" {
		t.Error(diff)
	}
}

func TestAFileThatCannotBeEditedSafelyIsRefused(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("CLAUDE_CONFIG_DIR", home)
	t.Setenv("COPILOT_HOME", home)
	for _, content := range []string{"{\n// mine\n}", `{"a":1,}`, "[]", `{"hooks":[]}`, `{"hooks":{"Stop":{}}}`, `{"hooks":{},"hooks":{}}`} {
		must(t, os.WriteFile(home+"/settings.json", []byte(content), 0o600))
		if _, err := Install("claude", "agtree"); err == nil || !strings.Contains(err.Error(), "agtree hook --event start") {
			t.Errorf("%q: %v", content, err)
		}
	}
	must(t, os.Mkdir(home+"/hooks", 0o700))
	must(t, os.WriteFile(home+"/hooks/agtree.json", []byte(`{"version": 1, "hooks": {}}`), 0o600))
	if _, err := Uninstall("copilot"); err == nil {
		t.Error("the user's own file would be deleted")
	}
}

func TestALinkAndAModeSurvive(t *testing.T) {
	home := t.TempDir()
	t.Setenv("CODEX_HOME", home)
	target, link := filepath.Join(t.TempDir(), "dotfile"), filepath.Join(home, "hooks.json")
	must(t, os.WriteFile(target, []byte("{}"), 0o600))
	must(t, os.Chmod(target, 0o664))
	must(t, os.Symlink(target, link))
	edit, err := Install("codex", "agtree")
	must(t, err)
	must(t, edit.Apply())
	content, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	if to, _ := os.Readlink(link); to != target || info.Mode() != 0o664 || string(content) != edit[0].After {
		t.Errorf("the link leads to %q, with mode %v and %q", to, info.Mode(), content)
	}

	edit, err = Uninstall("codex")
	must(t, err)
	must(t, os.WriteFile(target, []byte(`{"new": 1}`), 0o600))
	if err := edit.Apply(); err == nil {
		t.Error("the agent's own write was overwritten")
	}
}

func FuzzSettings(f *testing.F) {
	for _, seed := range settingsFiles {
		f.Add(seed)
	}
	f.Add(`{"hooks":{"Stop":[1,{"hooks":[{"command":"agtree hook"},{}]}]}}`)
	f.Fuzz(func(t *testing.T, before string) {
		installed, err := addEntries(before, claudesHook, "agtree")
		if err != nil {
			return
		}
		after, err := removeEntries(installed, claudesHook.Events)
		must(t, err)
		rest := func(text string) (settings map[string]any) {
			must(t, json.Unmarshal([]byte(strings.TrimPrefix(text, bom)), &settings))
			delete(settings, "hooks")
			return settings
		}
		if strings.Trim(before, blank) != "" && (!cmp.Equal(rest(before), rest(installed)) || !cmp.Equal(rest(before), rest(after))) {
			t.Errorf("%q became %q, and then %q", before, installed, after)
		}
	})
}

// Each folder of testdata is a home in which that release has installed all its hooks.
func TestWhatAnyReleaseWroteIsUpgradedAndRemoved(t *testing.T) {
	releases, _ := filepath.Glob("testdata/*")
	if len(releases) < 2 {
		t.Fatalf("the releases are %v", releases)
	}
	for _, release := range releases {
		for _, upgrades := range []bool{true, false} {
			home := t.TempDir()
			t.Setenv("HOME", home)
			must(t, os.CopyFS(home, os.DirFS(release)))
			for _, kind := range Kinds() {
				t.Setenv(agents.Find(kind).Home.Variable, "")
				if upgrades {
					upgrade(t, kind)
				}
				edits, err := Uninstall(kind)
				must(t, err)
				must(t, edits.Apply())
			}
			must(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error {
				if content, _ := os.ReadFile(path); strings.Contains(string(content), "agtree") {
					t.Errorf("%s is left of %s: %s", path, release, content)
				}
				return err
			}))
		}
	}
}

func upgrade(t *testing.T, kind string) {
	folder := agents.Find(kind).Home.Path(os.Getenv)
	edits, err := Install(kind, "/new/agtree")
	for _, file := range agents.Find(kind).Hook.Files {
		if old, _ := os.ReadFile(filepath.Join(folder, file.Name)); err != nil {
			t.Logf("the digest of %s is %s", file.Name, digestOf(string(old)))
		}
	}
	must(t, err)
	must(t, edits.Apply())
	for _, file := range agents.Find(kind).Hook.Files {
		path := filepath.Join(folder, file.Name)
		if now, _ := os.ReadFile(path); string(now) != file.Text("/new/agtree") {
			t.Errorf("%s was not upgraded: %s", path, now)
		} else if info, _ := os.Stat(path); file.Executable && info.Mode()&0o100 == 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestOnlyOurOwnCommandIsOurs(t *testing.T) {
	for command, want := range map[string]bool{
		"/usr/bin/agtree hook --event start": true, "'/my apps/agtree-0.1' hook --event end": true, "agtree hook": true,
		agents.HookCommand("/it's/agtree", "session"): true,
		"/opt/other-tool hook --event start":          false, "/opt/agtree/other hook --event start": false, "agtree hook --event start; say hi": false,
	} {
		if _, isOurs := eventOfOurs(command); isOurs != want {
			t.Errorf("%q: got %t", command, !want)
		}
	}
}

func TestCopilotsFileFromTheFirstReleaseOpensAsPeopleSaveIt(t *testing.T) {
	const first = `{
  "version": 1,
  "hooks": {
    "userPromptSubmitted": [{"type": "command", "bash": "/bin/agtree hook --event start"}],
    "agentStop": [{"type": "command", "bash": "/bin/agtree hook --event end"}]
  }
}
`
	home := t.TempDir()
	t.Setenv("COPILOT_HOME", home)
	must(t, os.Mkdir(home+"/hooks", 0o700))
	for saved, want := range map[string]string{first: "<nil>", bom + strings.ReplaceAll(first, "\n", "\r\n"): "<nil>", "\xff\xfe{\x00}\x00": "UTF-16"} {
		must(t, os.WriteFile(home+"/hooks/agtree.json", []byte(saved), 0o600))
		if _, err := Install("copilot", "agtree"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: %v", saved, err)
		}
	}
}
