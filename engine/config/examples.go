package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agtree/agtree/internal/files"
)

// Example is a rule that many people want.
type Example struct{ Name, About, body string }

// Examples are in the default config, commented out.
var Examples = []Example{
	{
		"old-leftovers", "Stop what gone agents left, once it has done nothing for half an hour.",
		"when = \"leftover quiet:30m\"\nfor = \"1m\"\ndo = \"stop\"",
	},
	{
		"abandoned", "Stop an agent that has lost its terminal or its editor, and is idle.",
		"when = \"abandoned quiet:10m\"\nfor = \"1m\"\ndo = \"stop\"",
	},
	{
		"deleted-folders", "Stop a job whose folder has been removed, once it has done nothing for ten minutes.",
		"when = \"is:deleted !service quiet:10m\"\nfor = \"1m\"\ndo = \"stop\"",
	},
	{"out-of-memory", "When memory is about to run out, stop the agent's job that is the cause.", "when = \"is:runaway\"\ndo = \"stop\""},
	{"stuck", "Tell me when an agent's job is stuck.", "when = \"is:stuck\"\ndo = \"notify\""},
	{"waiting", "Tell me when an agent waits for me.", "when = \"waiting\"\nfor = \"10s\"\ndo = \"notify\""},
	{"over-8g", "Tell me when an agent's tree has over 8 GB.", "when = \"agent mem:8G\"\nfor = \"30s\"\ndo = \"notify\""},
}

// Text returns it as it stands in a config.
func (e Example) Text() string {
	return fmt.Sprintf("## %s\n[[rule]]\nname = %q\n%s\n", e.About, e.Name, e.body)
}

// Add appends an example to the user's config, which it makes if there is none. It reports whether that lacked it.
func (e Example) Add() (added bool, err error) {
	c, err := Load()
	if err != nil || slices.ContainsFunc(c.Rules, func(r *Rule) bool { return r.Name == e.Name }) {
		return false, err
	}
	path, mode := Path(), fs.FileMode(0o600)
	if path == "" {
		return false, errors.New("HOME is not set, so there is no place for a config")
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	rule := "\n" + e.Text()
	if bytes.Contains(c.Text, []byte("\r\n")) {
		rule = strings.ReplaceAll(rule, "\n", "\r\n")
	}
	after := []byte(string(c.Text) + rule)
	if _, err := Parse(after); err != nil || mode&0o200 == 0 {
		return false, fmt.Errorf("%s cannot be added to; put this in by hand:\n\n%s", path, e.Text())
	}
	if err := files.MakeFolder(filepath.Dir(path)); err != nil {
		return false, err
	}
	return true, files.Write(path, after, mode)
}
