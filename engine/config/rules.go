package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// What a rule can do.
const (
	DoStop   = "stop"
	DoPause  = "pause"
	DoLimit  = "limit"
	DoNotify = "notify"
	DoRun    = "run"
)

var deeds = []string{DoStop, DoPause, DoLimit, DoNotify, DoRun}

// Rule is something that a watcher does to whatever has matched a filter for long enough.
type Rule struct {
	Name    string   `toml:"name"`
	When    string   `toml:"when"`
	Do      string   `toml:"do"`
	Command []string `toml:"command"`
	// These are as they were written, for For and Timeout.
	WrittenFor     any `toml:"for"`
	WrittenTimeout any `toml:"timeout"`
	// These are as they were written, for Ceilings.
	WrittenMemory any `toml:"mem"`
	WrittenCPU    any `toml:"cpu"`
	WrittenTasks  any `toml:"tasks"`

	Filter       filter.Filter `toml:"-"`
	For, Timeout time.Duration `toml:"-"`
	Ceilings     view.Ceilings `toml:"-"`
}

// ChangesProcesses reports whether it needs proof.
func (r *Rule) ChangesProcesses() bool { return r.Do != DoNotify && r.Do != DoRun }

// TakesRunaways reports whether it is for Engine.TakeRunaways, since it cannot wait for a watcher's next look.
func (r *Rule) TakesRunaways() bool {
	return (r.Do == DoStop || r.Do == DoPause) && r.Filter.AsksForRunaway()
}

func checkRules(f *file) (string, error) {
	for i, r := range f.Rules {
		r.Name, r.Do = cmp.Or(strings.TrimSpace(r.Name), strings.TrimSpace(r.When)), strings.ToLower(strings.TrimSpace(r.Do))
		key, err := r.check()
		if err == nil && slices.ContainsFunc(f.Rules[:i], func(other *Rule) bool { return other.Name == r.Name }) {
			key, err = "name", fmt.Errorf("two rules are called %q; give each a name of its own", r.Name)
		}
		if err != nil {
			return "rule." + strconv.Itoa(i) + "." + key, err
		}
	}
	return "", nil
}

func (r *Rule) check() (key string, err error) {
	r.Timeout = 30 * time.Second
	switch r.Filter, err = filter.Parse(r.When); {
	case err != nil:
		return "when", err
	case r.Filter.IsEmpty():
		return "when", errors.New(`a rule needs a filter, such as when = "leftover quiet:30m"`)
	case r.Filter.DependsOnCaller():
		return "when", errors.New("a watcher has no agent and no folder of its own, so a rule cannot say mine, and its dir: must start with / or ~/")
	case !slices.Contains(deeds, r.Do):
		return "do", fmt.Errorf("do is %q; use one of %s", r.Do, strings.Join(deeds, ", "))
	case r.Do == DoRun && (len(r.Command) == 0 || r.Command[0] == ""):
		return "do", errors.New(`do = "run" needs a command, such as command = ["logger", "-t", "agtree"]`)
	case r.Do != DoRun && r.Command != nil:
		return "command", errors.New(`a command is only for do = "run"`)
	case r.ChangesProcesses() && r.Filter.Names("suspect", "spared", "in-use", "kept"):
		return "when", fmt.Errorf(`a rule never does %s to what is suspect, spared, in use or kept; try do = "notify"`, r.Do)
	}
	written := func(value any) string {
		if value == nil {
			return ""
		}
		return fmt.Sprint(value)
	}
	switch r.Ceilings, key, err = ParseCeilings(written(r.WrittenMemory), written(r.WrittenCPU), written(r.WrittenTasks)); {
	case err != nil:
		return key, err
	case (r.Do == DoLimit) != (r.Ceilings != view.Ceilings{}):
		return "do", errors.New(`do = "limit" goes with mem, cpu or tasks, such as mem = "8G", and they with nothing else`)
	case r.Do == DoLimit && !r.Filter.NamesAgents():
		return "when", errors.New(`ceilings are for whole agents, so the filter needs an agent word, such as when = "agent"`)
	}
	if r.Do == DoRun && homePrefix().MatchString(r.Command[0]) {
		r.Command[0] = filepath.Join(os.Getenv("HOME"), homePrefix().ReplaceAllString(r.Command[0], ""))
	}
	if err := setDuration("for", r.WrittenFor, &r.For, 0); err != nil {
		return "for", err
	}
	return "timeout", setDuration("timeout", r.WrittenTimeout, &r.Timeout, time.Millisecond)
}
