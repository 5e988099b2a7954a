package hook

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/model/agents"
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
	// mode is that of a new file.
	mode fs.FileMode
}

// Edits are the changes to all of one agent's files.
type Edits []*Edit

// Changes reports whether there is anything to do.
func (edits Edits) Changes() bool { return slices.ContainsFunc(edits, (*Edit).Changes) }

// AddsGuard reports whether they would let the agent's commands be checked, where they are not yet.
func (edits Edits) AddsGuard() bool {
	guards := regexp.MustCompile(`--event ` + agents.Command + `|consult\("` + agents.Command).MatchString
	return slices.ContainsFunc(edits, func(e *Edit) bool { return guards(e.After) && !guards(e.Before) })
}

// Paths names the files.
func (edits Edits) Paths() string {
	var paths []string
	for _, e := range edits {
		paths = append(paths, e.Path)
	}
	return strings.Join(paths, " and ")
}

// Apply makes each change, up to the first that fails.
func (edits Edits) Apply() error {
	for _, e := range edits {
		if err := e.Apply(); err != nil {
			return err
		}
	}
	return nil
}

// Install works out how to make an agent run program as its hook.
func Install(kind, program string) (Edits, error) {
	return plan(kind, func(p place, e *Edit) (err error) {
		e.After, err = p.install(e.Before, program)
		e.Advice = p.Advice
		return err
	}, func(p place) string {
		byHand, _ := p.install("", program)
		return "Add this to it by hand:\n\n" + strings.TrimSpace(byHand)
	})
}

// Uninstall works out how to take agtree's hooks out of an agent's settings.
func Uninstall(kind string) (Edits, error) {
	return plan(kind, func(p place, e *Edit) (err error) {
		e.After, err = p.uninstall(e.Before)
		return err
	}, func(place) string { return "Remove the entries that run `agtree hook` by hand" })
}

func plan(kind string, change func(place, *Edit) error, byHand func(place) string) (edits Edits, _ error) {
	places, err := placesOf(kind)
	if err != nil {
		return nil, err
	}
	for _, p := range places {
		e, err := p.open()
		if err == nil {
			err = change(p, e)
		}
		if err != nil {
			return nil, fmt.Errorf("%s was not changed: %w.\n%s", p.path, err, byHand(p))
		}
		edits = append(edits, e)
	}
	return edits, nil
}

func (p place) install(text, program string) (string, error) {
	if p.own == nil {
		return addEntries(text, p.Hook, program)
	}
	if _, err := p.uninstall(text); err != nil {
		return "", err
	}
	return p.own.Text(program), nil
}

func (p place) uninstall(text string) (string, error) {
	if p.own == nil {
		return removeEntries(text, p.Events)
	}
	isEmpty := strings.TrimSpace(text) == ""
	if !isEmpty && !wasWrittenByAgtree(text, p.own) {
		return "", errors.New("it holds something that agtree did not write")
	}
	return "", nil
}

// wasWrittenByAgtree reports whether a file is as some release wrote it, and so is ours to replace.
func wasWrittenByAgtree(text string, own *agents.File) bool {
	digest := digestOf(text)
	return digest == digestOf(own.Text("agtree")) || slices.Contains(own.Earlier, digest)
}

// digestOf is the same wherever agtree was installed, and however an editor has saved the file.
func digestOf(file string) string {
	pathOfAgtree := regexp.MustCompile(`(?m)("bash": |^const agtree = )".*"|('.*'|[\w./+-]+) hook --event`)
	words := strings.Fields(pathOfAgtree.ReplaceAllString(string(files.UTF8([]byte(file))), ""))
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(words, " "))))
}

// open returns an Edit that holds the file as it is.
func (p place) open() (e *Edit, err error) {
	path := p.path
	e = (&Edit{Path: path, target: path, mode: 0o600})
	if p.own != nil && p.own.Executable {
		e.mode = 0o700
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return e, nil
	}
	if e.target, err = filepath.EvalSymlinks(path); err != nil {
		return e, fmt.Errorf("it cannot be followed (%w)", err)
	}
	text, info, err := files.Read(e.target, maxSettings+1)
	if len(text) > maxSettings {
		return e, errors.New("it is too large for a settings file")
	}
	if bytes.Contains(text, []byte{0}) {
		return e, errors.New("it is in UTF-16, which agents cannot read either; save it as UTF-8")
	}
	e.Before, e.info = string(text), info
	return e, err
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
	mode := e.mode
	if e.info != nil {
		mode = e.info.Mode().Perm() | e.mode&0o100
		if mode&0o200 == 0 || unix.Access(e.target, unix.W_OK) != nil {
			return errors.New("it is read-only")
		}
	}
	if now, _ := os.ReadFile(e.target); string(now) != e.Before {
		return errors.New("something else changed it just now")
	}
	if e.After == "" {
		return os.Remove(e.Path)
	}
	if err := files.MakeFolder(filepath.Dir(e.target)); err != nil {
		return err
	}
	return files.Write(e.target, []byte(e.After), mode)
}
