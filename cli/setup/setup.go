// Package setup works out what `agtree setup` changes: agents' hooks, the stock rules and the watcher's service.
//
// Its one rule: making a plan changes nothing, and a plan has a step only for what is not so already.
package setup

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/agtree/agtree/cli/hook"
	"github.com/agtree/agtree/engine/config"
)

// Step is one change.
type Step struct {
	// What says it in the imperative, and Detail may add a line to that.
	What, Detail string
	Apply        func(context.Context) error
	// Advice is what the user must still do after it, or "".
	Advice string
}

// Plan is all the changes, in their order.
type Plan struct {
	Steps []Step
	// Notes say what is left out on purpose.
	Notes []string
	// Failures say what cannot be done. The steps do not depend on it.
	Failures []error
}

func (p *Plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// Install plans to set everything up for the agtree at a path. It fails if the config cannot be read.
func Install(ctx context.Context, program string) (*Plan, error) {
	c, err := config.Load()
	if err != nil {
		return nil, err
	}
	p := new(Plan)
	if strings.Contains(program, "/_npx/") {
		p.note("This agtree is in the cache of npx, which may be cleared. Install it for good, and run `agtree setup` again.")
	}
	p.addHooks(program)
	p.addRules(c)
	p.addWatcher(ctx, program)
	return p, nil
}

// Remove plans to undo that. The watcher goes first, so that it acts on nothing meanwhile.
func Remove() *Plan {
	p := new(Plan)
	p.removeWatcher()
	p.removeRules()
	p.removeHooks()
	return p
}

func (p *Plan) addHooks(program string) {
	kinds := hook.InstalledKinds()
	if len(kinds) == 0 {
		p.note("No agent that takes a hook is installed. Run `agtree setup` again when one is.")
	}
	for _, kind := range kinds {
		if why := hook.WhyOff(kind); why != "" {
			p.note("Note: %s.", why)
		}
		verb, preposition := "add", "to"
		if removal, _ := hook.Uninstall(kind); removal.Changes() {
			verb, preposition = "update", "in"
		}
		edits, err := hook.Install(kind, program)
		if err != nil {
			p.Failures = append(p.Failures, err)
		} else if edits.Changes() {
			p.Steps = append(p.Steps, Step{
				What:   fmt.Sprintf("%s agtree's hooks for %s %s %s", verb, kind, preposition, edits.Paths()),
				Apply:  func(context.Context) error { return edits.Apply() },
				Advice: strings.TrimSpace("If " + kind + " is running, restart it. " + edits[0].Advice),
			})
		}
	}
}

func (p *Plan) removeHooks() {
	for _, kind := range hook.InstalledKinds() {
		edits, err := hook.Uninstall(kind)
		if err != nil && hook.IsMentioned(kind) {
			p.Failures = append(p.Failures, err)
		} else if edits.Changes() {
			p.Steps = append(p.Steps, Step{
				What:  "take agtree's hooks for " + kind + " out of " + edits.Paths(),
				Apply: func(context.Context) error { return edits.Apply() },
			})
		}
	}
}

// stockRules are those that setup adds.
func stockRules() (rules []config.Example) {
	for _, e := range config.Examples {
		worksHere := !e.LinuxOnly || runtime.GOOS == "linux"
		if e.Stock && worksHere {
			rules = append(rules, e)
		}
	}
	return rules
}

func (p *Plan) addRules(c *config.Config) {
	for _, rule := range stockRules() {
		if rule.IsIn(c) {
			continue
		}
		p.Steps = append(p.Steps, Step{
			What:   "add the rule " + rule.Name + " to " + config.Path(),
			Detail: rule.About,
			Apply:  func(context.Context) error { return rule.Add() },
		})
	}
}

func (p *Plan) removeRules() {
	c, err := config.Load()
	if err != nil {
		p.Failures = append(p.Failures, err)
		return
	}
	for _, rule := range stockRules() {
		switch {
		case rule.IsUnchangedIn(c):
			p.Steps = append(p.Steps, Step{
				What:  "take the rule " + rule.Name + " out of " + config.Path(),
				Apply: func(context.Context) error { return rule.Remove() },
			})
		case rule.IsIn(c):
			p.note("The rule %s stays in %s, since it is not as setup writes it.", rule.Name, config.Path())
		}
	}
}
