// Package config reads the user's config file over the defaults.
//
// Its one rule: a mistake is an error that names its line, never a setting
// silently ignored. The file is never read from the working directory.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/columns"
	"github.com/agtree/agtree/view/problems"
)

const (
	maxSize = 1_000_000
	// MinInterval is the shortest refresh interval.
	MinInterval = 100 * time.Millisecond
)

// Config is the settings in force.
type Config struct {
	Interval              time.Duration
	Timing                view.Timing
	Problems              problems.Limits
	Confirm, Mouse, ASCII bool
	// Bell rings the terminal when an agent begins to wait.
	Bell bool
	// Columns are those of the console, from Columns; nil for the usual ones.
	Columns []string
	// CodexLink lets agtree talk to the shared daemon of Codex.
	CodexLink bool
	// Tag lets agtree write an agent's identity into its RLIMIT_LOCKS.
	Tag bool
	// GuardKills lets the hook deny an agent's command that would kill what is not its own.
	GuardKills bool
	// Theme is auto, dark or light.
	Theme  string
	Keymap *keymap.Keymap
	Rules  []*Rule
	Hosts  []*Host
	// History is how long a watcher's records are kept, and HistorySize how many bytes of them.
	History     time.Duration
	HistorySize int64
	// Text is the file that it was read from, which Parse turns into the same Config.
	Text []byte

	kinds     []*catalog.Kind
	spares    []*catalog.Spare
	delicates []*catalog.Delicate
}

// Catalog returns the built-in catalog with the user's entries.
func (c *Config) Catalog() *catalog.Catalog { return catalog.New(c.kinds, c.spares, c.delicates...) }

// file is the TOML. Loose types let a wrong one get a plain message.
type file struct {
	Interval    any                 `toml:"interval"`
	Grace       any                 `toml:"grace"`
	KillGrace   any                 `toml:"kill_grace"`
	Budget      any                 `toml:"budget"`
	StaleAfter  any                 `toml:"stale_after"`
	StuckAfter  any                 `toml:"stuck_after"`
	Confirm     bool                `toml:"confirm"`
	Mouse       bool                `toml:"mouse"`
	ASCII       bool                `toml:"ascii"`
	Bell        bool                `toml:"bell"`
	Columns     []string            `toml:"columns"`
	Tag         bool                `toml:"tag"`
	GuardKills  bool                `toml:"guard_kills"`
	CodexLink   bool                `toml:"codex_link"`
	Theme       string              `toml:"theme"`
	History     any                 `toml:"history_age"`
	HistorySize any                 `toml:"history_size"`
	Rules       []*Rule             `toml:"rule"`
	Hosts       []*Host             `toml:"host"`
	Keys        map[string]any      `toml:"keys"`
	Agents      []*catalog.Kind     `toml:"agent"`
	Spares      []*catalog.Spare    `toml:"spare"`
	Delicates   []*catalog.Delicate `toml:"delicate"`
}

// Path returns where the config file is, or "" without a home. A relative
// directory is ignored: it would be the working directory, which agents can write.
func Path() string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "agtree", "config.toml")
	}
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".config", "agtree", "config.toml")
	}
	return ""
}

// Load reads the user's file. With none, the defaults hold.
func Load() (*Config, error) {
	path := Path()
	text, _, err := files.Read(path, maxSize+1)
	switch {
	case files.Absent(err):
		return Parse(nil)
	case err != nil:
		return nil, fmt.Errorf("config %s: %w", path, err)
	case len(text) > maxSize:
		return nil, fmt.Errorf("config %s is over 1 MB, which no config needs; check that it is the right file", path)
	}
	c, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("config %s, %w", path, err)
	}
	return c, nil
}

// Parse reads the text of a config file. Its errors start with "line N".
func Parse(text []byte) (*Config, error) {
	text = files.UTF8(text)
	f := file{Tag: true, GuardKills: true}
	if len(text) > 0 {
		if err := checkSize(text); err != nil {
			return nil, err
		}
		if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&f); err != nil {
			return nil, explain(text, err)
		}
	}
	c := &Config{
		History: 14 * 24 * time.Hour, HistorySize: 50 << 20, Rules: f.Rules, Hosts: f.Hosts,
		Interval: time.Second, Timing: view.DefaultTiming, Problems: problems.DefaultLimits, Confirm: f.Confirm,
		Mouse: f.Mouse, ASCII: f.ASCII, CodexLink: f.CodexLink, Tag: f.Tag, GuardKills: f.GuardKills, Bell: f.Bell,
		Theme: strings.ToLower(strings.TrimSpace(f.Theme)), Text: text, kinds: f.Agents, spares: f.Spares, delicates: f.Delicates,
	}
	checks := []func(*file) (key string, err error){
		c.setDurations, c.setTheme, c.setColumns, c.setKeys, c.setHistorySize, checkCatalog, checkRules, checkHosts,
	}
	for _, check := range checks {
		if key, err := check(&f); err != nil {
			return nil, fmt.Errorf("line %d: %w", lineOf(text, key), err)
		}
	}
	return c, nil
}

func (c *Config) setDurations(f *file) (string, error) {
	for _, d := range []struct {
		key   string
		value any
		into  *time.Duration
		least time.Duration
	}{
		{"interval", f.Interval, &c.Interval, MinInterval},
		{"history_age", f.History, &c.History, 0},
		{"grace", f.Grace, &c.Timing.Grace, 0},
		{"kill_grace", f.KillGrace, &c.Timing.KillGrace, 0},
		{"budget", f.Budget, &c.Timing.Budget, time.Millisecond},
		{"stale_after", f.StaleAfter, &c.Problems.StaleAfter, problems.LeastSeen},
		{"stuck_after", f.StuckAfter, &c.Problems.StuckAfter, problems.LeastSeen},
	} {
		if err := setDuration(d.key, d.value, d.into, d.least); err != nil {
			return d.key, err
		}
	}
	return "", nil
}

// setDuration does nothing without a value.
func setDuration(key string, value any, into *time.Duration, least time.Duration) error {
	if value == nil {
		return nil
	}
	written, _ := value.(string)
	parsed, err := text.ParseDuration(written)
	if err != nil {
		return fmt.Errorf(`%s is %#v; write a duration with its unit, in quotes, such as "2s" or "500ms"`, key, value)
	}
	if parsed < least {
		return fmt.Errorf("%s is %s; the least is %s", key, parsed, least)
	}
	*into = parsed
	return nil
}

func (c *Config) setHistorySize(f *file) (_ string, err error) {
	const least = 64 << 10
	if f.HistorySize == nil {
		return "", nil
	}
	if c.HistorySize, err = text.ParseSize(fmt.Sprint(f.HistorySize)); err == nil && c.HistorySize < least {
		err = fmt.Errorf(`history_size is under %s; history_age = "0s" records nothing`, text.Size(least))
	}
	return "history_size", err
}

func (c *Config) setTheme(*file) (string, error) {
	if c.Theme == "" {
		c.Theme = "auto"
	}
	if !slices.Contains([]string{"auto", "dark", "light"}, c.Theme) {
		return "theme", fmt.Errorf(`theme is %q; use "auto", "dark" or "light"`, c.Theme)
	}
	return "", nil
}

// Columns are the names that the setting of that name takes.
var Columns = append([]string{"agent", "work"}, columns.Names()...)

func (c *Config) setColumns(f *file) (string, error) {
	synonyms := map[string]string{"memory": "mem", "cputime": "time"}
	if f.Columns != nil {
		c.Columns = []string{}
	}
	for _, written := range f.Columns {
		name := strings.NewReplacer(" ", "", "_", "", "-", "", "/", "", "%", "").Replace(strings.ToLower(written))
		name = cmp.Or(synonyms[name], name)
		if !slices.Contains(Columns, name) {
			return "columns", fmt.Errorf("there is no column %q; choose from %s", written, strings.Join(Columns, ", "))
		}
		if !slices.Contains(c.Columns, name) {
			c.Columns = append(c.Columns, name)
		}
	}
	return "", nil
}

func (c *Config) setKeys(f *file) (key string, err error) {
	rebound := map[keymap.Action][]string{}
	for name, value := range f.Keys {
		if slices.Contains(topLevelSettings, name) {
			return "keys." + name, fmt.Errorf("%s belongs above [keys]: in TOML, all that follows a table's name is in that table", name)
		}
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		rebound[keymap.Action(name)] = []string{}
		for _, item := range list {
			written, ok := item.(string)
			if !ok {
				return "keys." + name, fmt.Errorf(`the keys for %s must be in quotes, such as ["x", "f9"]`, name)
			}
			rebound[keymap.Action(name)] = append(rebound[keymap.Action(name)], written)
		}
	}
	c.Keymap, err = keymap.New(rebound)
	if mistake, ok := errors.AsType[*keymap.Error](err); ok {
		key = "keys." + string(mistake.Action)
	}
	return key, err
}

func checkCatalog(f *file) (string, error) {
	for i, kind := range f.Agents {
		kind.Name = strings.ToLower(strings.TrimSpace(kind.Name))
		expandHome(&kind.Match)
		if key, err := kind.Check(); err != nil {
			return "agent." + strconv.Itoa(i) + "." + key, err
		}
	}
	for i, spare := range f.Spares {
		expandHome(&spare.Match)
		if key, err := spare.Check(); err != nil {
			return "spare." + strconv.Itoa(i) + "." + key, err
		}
	}
	for i, delicate := range f.Delicates {
		expandHome(&delicate.Match)
		if key, err := delicate.Check(); err != nil {
			return "delicate." + strconv.Itoa(i) + "." + key, err
		}
	}
	return "", nil
}

// topLevelSettings are those that belong to no table.
var topLevelSettings = []string{
	"interval", "grace", "kill_grace", "budget", "stale_after", "stuck_after", "confirm", "mouse", "ascii",
	"theme", "codex_link", "tag", "bell", "columns", "history_age", "history_size",
}
