package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/files"
)

const maxSettings = 4 << 20

// Edit is a change to one agent's settings, worked out but not yet made.
type Edit struct {
	Path string
	// Before and After are the file's text; "" is no file.
	Before, After string
	// Advice is what the user must still do after an install.
	Advice string

	// target is Path without symlinks, so that a link into a dotfiles folder stays one.
	target string
	info   fs.FileInfo
}

// Install works out how to make an agent run program as its hook.
func Install(kind, program string) (*Edit, error) {
	a, e, err := open(kind)
	if e == nil {
		return nil, err
	}
	byHand, _ := a.install("", program)
	if err == nil {
		e.After, err = a.install(e.Before, program)
	}
	if err != nil {
		return nil, fmt.Errorf("%s was not changed: %w.\nAdd this to it by hand:\n\n%s", e.Path, err, strings.TrimSpace(byHand))
	}
	e.Advice = a.Advice
	return e, nil
}

// Uninstall works out how to take agtree's hooks out of an agent's settings.
func Uninstall(kind string) (*Edit, error) {
	a, e, err := open(kind)
	if e == nil {
		return nil, err
	}
	if err == nil {
		e.After, err = a.uninstall(e.Before)
	}
	if err != nil {
		return nil, fmt.Errorf("%s was not changed: %w.\nRemove the entries that run `agtree hook` by hand", e.Path, err)
	}
	return e, nil
}

func (a agent) install(text, program string) (string, error) {
	if a.Whole == nil {
		return addEntries(text, a.Events, program)
	}
	if _, err := a.uninstall(text); err != nil {
		return "", err
	}
	return a.Whole(program), nil
}

func (a agent) uninstall(text string) (string, error) {
	if a.Whole == nil {
		return removeEntries(text, a.Events)
	}
	// The file is ours to replace only if it is as we wrote it, but for the program's path.
	program := regexp.MustCompile(`(?m)("bash": |^const agtree = )".*"`)
	shape := func(s string) string { return strings.Join(strings.Fields(program.ReplaceAllString(s, "")), " ") }
	if strings.TrimSpace(text) != "" && shape(text) != shape(a.Whole("agtree")) {
		return "", errors.New("it holds something that agtree did not write")
	}
	return "", nil
}

// open returns an Edit that holds the file as it is. With an Edit and an error, the file cannot be edited.
func open(kind string) (agent, *Edit, error) {
	a, err := find(kind)
	if err != nil {
		return a, nil, err
	}
	path, err := a.path()
	if err != nil {
		return a, nil, err
	}
	e := &Edit{Path: path, target: path}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return a, e, nil
	}
	if e.target, err = filepath.EvalSymlinks(path); err != nil {
		return a, e, fmt.Errorf("it cannot be followed (%w)", err)
	}
	text, info, err := files.Read(e.target, maxSettings+1)
	if len(text) > maxSettings {
		return a, e, errors.New("it is too large for a settings file")
	}
	e.Before, e.info = string(text), info
	return a, e, err
}

// Changes reports whether there is anything to do.
func (e *Edit) Changes() bool { return e.Before != e.After }

// Apply makes the change in one atomic step.
func (e *Edit) Apply() error {
	if !e.Changes() {
		return nil
	}
	if err := e.apply(); err != nil {
		return fmt.Errorf("%s was not changed: %w.\nBy hand, make it:\n\n%s", e.Path, err, e.After)
	}
	return nil
}

func (e *Edit) apply() error {
	mode := fs.FileMode(0o600)
	if e.info != nil {
		if mode = e.info.Mode().Perm(); mode&0o200 == 0 || unix.Access(e.target, unix.W_OK) != nil {
			return errors.New("it is read-only")
		}
	}
	if now, _ := os.ReadFile(e.target); string(now) != e.Before {
		return errors.New("something else changed it just now")
	}
	if e.After == "" {
		return os.Remove(e.Path)
	}
	dir := filepath.Dir(e.target)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(e.target, renameio.WithTempDir(dir), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if e.info != nil && os.Geteuid() == 0 {
		owner := e.info.Sys().(*syscall.Stat_t)
		if err := pending.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
			return err
		}
	}
	if _, err := pending.WriteString(e.After); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
