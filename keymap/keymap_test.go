package keymap

import (
	"os"
	"strings"
	"testing"
)

type pressed string

func (p pressed) String() string { return string(p) }

func TestTheKeyReferenceIsCurrent(t *testing.T) {
	k, err := New(nil)
	if err != nil {
		t.Fatal(err)
	}
	if page, _ := os.ReadFile("../docs/console.md"); !strings.Contains(string(page), "\n\n"+k.Reference()+"\n") {
		t.Errorf("the table of keys in docs/console.md is stale; make it:\n\n%s", k.Reference())
	}
}

func TestKeysAsPeopleWriteThem(t *testing.T) {
	for written, name := range map[string]string{
		"Ctrl-K": "ctrl+k", " F5 ": "f5", "shift+d": "D", "alt+ctrl+Del": "ctrl+alt+delete", "é": "é", "ctrl+-": "ctrl+-", "f": "f",
	} {
		k, err := New(map[Action][]string{Stop: {written}})
		if err != nil || k.Action(pressed(name)) != Stop || k.Action(pressed("x")) != "" {
			t.Errorf("%q did not become %q alone: %v", written, name, err)
		}
	}
	for _, written := range []string{"", "xx", "f0", "ctrl+", "hyper+x", "\n"} {
		if _, err := New(map[Action][]string{Stop: {written}}); err == nil {
			t.Errorf("%q was accepted", written)
		}
	}
}

func TestAKeyThatTheConfigBindsWinsOverAnyDefault(t *testing.T) {
	k, err := New(map[Action][]string{Stop: {"x", "F9", "q"}, Quit: {"z", "ctrl+z"}, Sort: {"t"}})
	if err != nil {
		t.Fatal(err)
	}
	if k.Action(pressed("f9")) != Stop || k.Action(pressed("z")) != Quit || k.First(Flat) != "f5" || k.First(PauseWork) != "" {
		t.Errorf("got:\n%s", k.Reference())
	}
}
