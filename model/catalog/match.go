package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/model/getopt"
	"github.com/agtree/agtree/proctable"
)

// Class is what the catalog makes of one process, on its own.
type Class struct {
	Kind     *Kind
	Spare    *Spare
	Delicate *Delicate
	// By says what made it an agent of that Kind.
	By Source
	// AsTool means a shared program under flags that make it the agent's own, such as a browser under automation.
	AsTool bool
}

// Source says which part of a process matched.
type Source uint8

// The sources, weakest first.
const (
	ByExe Source = iota + 1
	ByName
	ByScript
)

// index holds the catalog's patterns by their last segment, where that is literal.
type index struct {
	literal map[string][]pattern
	wild    []pattern
	// setters has, for each marker, the places in the catalog of the kinds that set it.
	setters map[string][]int
}

type pattern struct {
	glob   string
	script bool
	// hint is a literal piece of the glob: a cheap test that most paths fail.
	hint     string
	kind     *Kind
	spare    *Spare
	delicate *Delicate
}

const wildcards = `*?[\`

func newIndex(c *Catalog) index {
	x := index{literal: map[string][]pattern{}, setters: map[string][]int{}}
	for i, k := range c.Kinds {
		x.add(&k.Match, pattern{kind: k})
		for _, name := range k.markerNames() {
			x.setters[name] = append(x.setters[name], i)
		}
	}
	for _, s := range c.Spares {
		x.add(&s.Match, pattern{spare: s})
	}
	for _, d := range c.Delicates {
		x.add(&d.Match, pattern{delicate: d})
	}
	return x
}

// add adds a pattern like p for each program and script of an entry.
func (x *index) add(m *Match, p pattern) {
	for i, glob := range slices.Concat(m.Programs, m.Scripts) {
		p.glob = strings.ReplaceAll(strings.TrimSpace(glob), "[!", "[^") // as a shell reads it
		p.script = i >= len(m.Programs)
		p.hint = p.glob[:strings.IndexAny(p.glob+"*", wildcards)]
		if p.hint == "" {
			p.hint = longestLiteral(p.glob)
		}
		if last := cmdline.Base(p.glob); strings.ContainsAny(last, wildcards) {
			x.wild = append(x.wild, p)
		} else {
			x.literal[last] = append(x.literal[last], p)
		}
	}
}

// longestLiteral returns "" for a glob that has more than stars.
func longestLiteral(glob string) string {
	if strings.ContainsAny(glob, wildcards[1:]) {
		return ""
	}
	return slices.MaxFunc(strings.Split(glob, "*"), func(a, b string) int { return len(a) - len(b) })
}

// MayBeAgent reports whether a process is an agent or, if only its name is known, could be one.
func (c *Catalog) MayBeAgent(p *proctable.Process) bool {
	if c.Classify(p).Kind != nil {
		return true
	}
	return !p.Known && cmdline.IsInterpreter(p.Name) && !cmdline.IsShell(p.Name)
}

// Classify matches a process against every entry.
func (c *Catalog) Classify(p *proctable.Process) Class {
	if p.Kernel {
		return Class{}
	}
	m := matcher{index: &c.index, process: p, argv: cmdline.Words(p.Argv)}
	m.try(p.Name, ByName)
	if p.Known {
		// The name in stat is cut short and easily set. It may spare a process, but
		// makes an agent only when nothing else could be read.
		m.Kind, m.By = nil, 0
	}
	m.try(p.Exe, ByExe)
	if len(m.argv) > 0 {
		m.try(m.argv[0], ByName)
		m.try(cmdline.Script(m.argv), ByScript)
	}
	isChore := m.By == ByExe && !m.Kind.AnyName && runsAsAnotherProgram(p, m.argv, m.Kind)
	if p.Forked || isChore {
		m.Kind = nil
	}
	return m.Class
}

// matcher gathers the Class of one process.
type matcher struct {
	Class
	index   *index
	process *proctable.Process
	argv    []string
}

func (m *matcher) try(name string, by Source) {
	name = unwrapNix(name)
	if name == "" {
		return
	}
	for _, patterns := range [][]pattern{m.index.literal[cmdline.Base(name)], m.index.wild} {
		for i := range patterns {
			if p := &patterns[i]; p.script == (by == ByScript) && p.matches(name) {
				m.take(p, by)
			}
		}
	}
}

func (m *matcher) take(p *pattern, by Source) {
	switch {
	case p.kind != nil && p.kind.allows(m.process, m.argv):
		m.Kind, m.By = p.kind, by
	case p.spare != nil && m.Spare == nil && p.spare.allows(m.process, m.argv):
		m.Spare = p.spare
	case p.spare != nil && cmdline.HasArg(m.argv, p.spare.UnlessArgs):
		m.AsTool = true
	case p.delicate != nil && m.Delicate == nil && p.delicate.allows(m.process, m.argv):
		m.Delicate = p.delicate
	}
}

// runsAsAnotherProgram is for an agent's binary that is doing a chore under
// another name, as Claude Code's does for ugrep. A user's own link to it is not that.
func runsAsAnotherProgram(p *proctable.Process, argv []string, kind *Kind) bool {
	bare := func(name string) string {
		return strings.TrimSuffix(strings.TrimPrefix(cmdline.Base(unwrapNix(name)), "."), ".exe")
	}
	if len(argv) == 0 || bare(argv[0]) == bare(p.Exe) {
		return false
	}
	throughLink := p.Name != "" && strings.HasPrefix(cmdline.Base(argv[0]), p.Name) && !strings.Contains(argv[0], " ")
	return !throughLink || kind.hasMarked(p)
}

// hasMarked reports whether an agent of this kind is behind a process.
func (k *Kind) hasMarked(p *proctable.Process) bool {
	return slices.ContainsFunc(k.markerNames(), func(name string) bool { return p.Markers.Get(name) != "" })
}

// unwrapNix gives a program that Nix has renamed to .NAME-wrapped its name back.
func unwrapNix(path string) string {
	if bare, wrapped := strings.CutSuffix(path, "-wrapped"); wrapped && strings.HasPrefix(cmdline.Base(bare), ".") {
		return bare[:len(bare)-len(cmdline.Base(bare))] + cmdline.Base(bare)[1:]
	}
	return path
}

func (p *pattern) matches(name string) bool {
	if p.spare != nil && p.script && path.IsAbs(p.glob) && !path.IsAbs(name) { // its folder is unknown, so it may be this one
		ok, _ := path.Match(cmdline.Base(p.glob), cmdline.Base(name))
		return ok && !strings.ContainsAny(cmdline.Base(p.glob), wildcards)
	}
	if !strings.Contains(name, p.hint) {
		return false
	}
	cut := len(name)
	for range strings.Count(p.glob, "/") + 1 {
		if cut < 0 {
			return false
		}
		cut = strings.LastIndexByte(name[:cut], '/')
	}
	ok, _ := path.Match(p.glob, name[cut+1:])
	return ok
}

// allows reports whether nothing rules out a process whose program has matched.
func (m *Match) allows(p *proctable.Process, argv []string) bool {
	if m.ValueFlags != "" {
		argv = getopt.Syntax{Short: m.ValueFlags}.SpelledOut(argv)
	}
	if len(m.WithArgs) > 0 && !cmdline.HasArg(argv, m.WithArgs) {
		return false
	}
	if cmdline.HasArg(argv, m.UnlessArgs) || cmdline.HasCommand(argv, m.UnlessCommands) {
		return false
	}
	return !slices.ContainsFunc(m.UnlessPaths, func(piece string) bool { return runsFrom(p, argv, piece) })
}

// runsFrom reports whether a piece of a path is in that of a process's program, or of its script.
func runsFrom(p *proctable.Process, argv []string, piece string) bool {
	if strings.Contains(p.Exe, piece) {
		return true
	}
	return len(argv) > 0 && (strings.Contains(argv[0], piece) || strings.Contains(argv[cmdline.ScriptIndex(argv)], piece))
}
