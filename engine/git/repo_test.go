package git

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestPlacesAreReadFromTheFiles(t *testing.T) {
	top := t.TempDir()
	for name, content := range map[string]string{
		"shop/.git/HEAD": "ref: refs/heads/main\n", "shop/web/src/x": "",
		"shop/.git/worktrees/a/HEAD": "\ufeffref: refs/heads/fix/login \r\n", "shop/.git/worktrees/a/commondir": "../..\n", "wt/a/.git": "gitdir: " + top + "/shop/.git/worktrees/a\r\n",
		"shop/.git/worktrees/shop1/HEAD": "0123456789abcdef\n", "shop/.git/worktrees/shop1/commondir": "../..\n", "wt/b/shop/.git": "gitdir: ../../../shop/.git/worktrees/shop1\n",
		"table/.git/HEAD": "ref: refs/heads/.invalid\n", "fifo/.git/x": "",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(top+"/"+name), 0o700), os.WriteFile(top+"/"+name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := syscall.Mkfifo(top+"/fifo/.git/HEAD", 0o600); err != nil {
		t.Fatal(err)
	}
	for folder, want := range map[string]Place{
		"shop": {"shop", "main"}, "shop/web/src": {"shop/src", "main"}, "wt/a": {"shop", "fix/login"}, "wt/b/shop": {"shop1", "0123456"}, "table": {"table", ""}, "fifo": find(top).place(),
	} {
		if got := find(top + "/" + folder).place(); got != want {
			t.Errorf("%s: got %v, want %v", folder, got, want)
		}
	}
}
