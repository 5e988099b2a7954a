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

// IsIn reports whether a config has a rule of its name.
func (e Example) IsIn(c *Config) bool {
	return slices.ContainsFunc(c.Rules, func(r *Rule) bool { return r.Name == e.Name })
}

// IsUnchangedIn reports whether a config has it just as Add wrote it.
func (e Example) IsUnchangedIn(c *Config) bool {
	_, found := e.cutFrom(string(c.Text))
	return found
}

// Add appends it to the user's config, which it makes if there is none.
func (e Example) Add() error {
	c, err := Load()
	if err != nil {
		return err
	}
	rule := "\n" + e.Text()
	if bytes.Contains(c.Text, []byte("\r\n")) {
		rule = strings.ReplaceAll(rule, "\n", "\r\n")
	}
	if err := save(string(c.Text) + rule); err != nil {
		return fmt.Errorf("%w; put this in by hand:\n\n%s", err, e.Text())
	}
	return nil
}

// Remove takes it out of the user's config, if it is there unchanged.
func (e Example) Remove() error {
	c, err := Load()
	if err != nil {
		return err
	}
	rest, found := e.cutFrom(string(c.Text))
	if !found {
		return nil
	}
	return save(rest)
}

// cutFrom returns a config's text without the rule, its comment and the blank line above that.
func (e Example) cutFrom(text string) (rest string, found bool) {
	lines := slices.Collect(strings.Lines(text))
	table := slices.Collect(strings.Lines(e.table()))
	hasSameWords := func(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }
	for start := 0; start+len(table) <= len(lines); start++ {
		end := start + len(table)
		if !slices.EqualFunc(lines[start:end], table, hasSameWords) || startsWithKey(lines[end:]) {
			continue
		}
		if start > 0 && strings.HasPrefix(lines[start-1], "## ") { // its words differ from one release to another
			start--
		}
		if start > 0 && strings.TrimSpace(lines[start-1]) == "" {
			start--
		}
		return strings.Join(slices.Delete(lines, start, end), ""), true
	}
	return text, false
}

// startsWithKey reports whether these lines go on with the table above them.
func startsWithKey(lines []string) bool {
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			return !strings.HasPrefix(line, "[")
		}
	}
	return false
}

// save replaces the user's config, and keeps its mode and any symlink. A plain file that would be empty is deleted.
func save(text string) error {
	path := Path()
	if path == "" {
		return errors.New("HOME is not set, so there is no place for a config")
	}
	if _, err := Parse([]byte(text)); err != nil {
		return fmt.Errorf("%s was not changed, since it would have a mistake in %w", path, err)
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if mode&0o200 == 0 {
		return fmt.Errorf("%s was not changed, since it is read-only", path)
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && text == "" {
		return os.Remove(path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := files.MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	return files.Write(path, []byte(text), mode)
}
