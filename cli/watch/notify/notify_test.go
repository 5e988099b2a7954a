package notify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMacsSilenceIsNotTakenForSuccess(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	for _, name := range []string{"osascript", "tmux"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\necho client; echo \"$@\" >>\"$0.args\""), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := Send(t.Context(), "darwin", "agtree", "claude waits"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"osascript", "tmux"} {
		if args, _ := os.ReadFile(filepath.Join(folder, name+".args")); !strings.Contains(string(args), "claude waits") {
			t.Errorf("%s got %q", name, args)
		}
	}
	if !strings.Contains(Caveat("darwin"), "Script Editor") || Caveat("linux") != "" {
		t.Error("only a Mac is to be told of Script Editor")
	}
}
