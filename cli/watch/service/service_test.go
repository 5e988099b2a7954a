package service

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAnyPathStaysOneWord(t *testing.T) {
	argv, env := []string{"/o p/100%/\"a\"\n<&/agtree", "watch", "$X"}, map[string]string{"PATH": `/a\b:%h`}
	for _, want := range []string{`ExecStart="/bin/sh" "-c" "exec \"$$0\" \"$$@\"" "/o p/100%%/\"a\"\n<&/agtree" "watch" "$$X"` + "\n", `Environment="PATH=/a\\b:%%h"` + "\n"} {
		if got := unitText(argv, env); !strings.Contains(got, want) {
			t.Errorf("no %s in:\n%s", want, got)
		}
	}
	for _, m := range []*Manager{systemd(t.TempDir()), launchd(t.TempDir())} {
		m.Path = filepath.Join(t.TempDir(), "service")
		if err := m.Write(argv); err != nil {
			t.Fatal(err)
		}
		if program, flags := m.installedCommand(); program != argv[0] || !slices.Equal(flags, argv[2:]) {
			t.Errorf("%s: got %q and %q back", m.Logs, program, flags)
		}
	}
}

// launchctl fails its first two bootstraps, and prints the state that is in a file.
const launchctl = `#!/bin/sh
cd "${0%/*}"
case $1 in
bootstrap) printf x >>tries; read -r tries <tries; [ ${#tries} -gt 2 ] || { echo "Bootstrap failed: 5: Input/output error"; exit 5; } ;;
print) read -r state <state; printf 'gui/501/agtree.watch = {\n\tstate = %s\n\tendpoints = {\n\t\tstate = running\n\t}\n}\n' "$state" ;;
esac
`

func TestLaunchdIsGivenTimeAndIsBelievedOnlyWhenTheJobRuns(t *testing.T) {
	for state, wantsError := range map[string]bool{"running": false, "spawn scheduled": true} {
		folder := t.TempDir()
		t.Setenv("PATH", folder)
		for name, content := range map[string]string{"launchctl": launchctl, "state": state} {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		m := launchd(folder)
		if wantsError {
			m.settleTime, m.start = 0, nil
		}
		if err := m.Start(t.Context()); (err != nil) != wantsError || m.Runs(t.Context()) == wantsError {
			t.Errorf("%s: got %v", state, err)
		}
	}
}

func TestTheServiceFindsTheUsersEngine(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix:///run/my.sock")
	for _, m := range []*Manager{systemd("/home"), launchd("/home")} {
		if text := m.Text([]string{"agtree"}); !strings.Contains(text, "unix:///run/my.sock") {
			t.Errorf("it is not in:\n%s", text)
		}
	}
}
