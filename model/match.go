package model

import (
	"path"
	"slices"
	"strings"

	"github.com/agtree/agtree/model/getopt"
	"github.com/agtree/agtree/proctable"
)

// class is what the catalog makes of one process, on its own.
type class struct {
	kind     *Kind
	spare    *Spare
	delicate *Delicate
	by       source
	// asTool means a shared program under flags that make it the agent's own, such as a browser under automation.
	asTool bool
}

// source says what matched, weakest first.
type source uint8

const (
	byExe source = iota + 1
	byName
	byScript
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
	add := func(m *Match, p pattern) {
		for i, glob := range slices.Concat(m.Programs, m.Scripts) {
			p.glob, p.script = strings.ReplaceAll(strings.TrimSpace(glob), "[!", "[^"), i >= len(m.Programs) // as a shell reads it
			p.hint = p.glob[:strings.IndexAny(p.glob+"*", wildcards)]
			if p.hint == "" {
				p.hint = longestLiteral(p.glob)
			}
			if last := base(p.glob); strings.ContainsAny(last, wildcards) {
				x.wild = append(x.wild, p)
			} else {
				x.literal[last] = append(x.literal[last], p)
			}
		}
	}
	for i, k := range c.Kinds {
		add(&k.Match, pattern{kind: k})
		for _, name := range k.markerNames() {
			x.setters[name] = append(x.setters[name], i)
		}
	}
	for _, s := range c.Spares {
		add(&s.Match, pattern{spare: s})
	}
	for _, d := range c.Delicates {
		add(&d.Match, pattern{delicate: d})
	}
	return x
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
	return c.index.classify(p).kind != nil || !p.Known && isInterpreter(p.Name) && !isShell(p.Name)
}

func (x index) classify(p *proctable.Process) (c class) {
	if p.Kernel {
		return c
	}
	argv := words(p.Argv)
	try := func(name string, by source, agents bool) {
		if name = unwrapNix(name); name == "" {
			return
		}
		for _, patterns := range [][]pattern{x.literal[base(name)], x.wild} {
			for i := range patterns {
				switch pat := &patterns[i]; {
				case pat.script != (by == byScript) || !pat.matches(name):
				case pat.kind != nil && agents && pat.kind.allows(p, argv):
					c.kind, c.by = pat.kind, by
				case pat.spare != nil && c.spare == nil && pat.spare.allows(p, argv):
					c.spare = pat.spare
				case pat.spare != nil && hasArg(argv, pat.spare.UnlessArgs):
					c.asTool = true
				case pat.delicate != nil && c.delicate == nil && pat.delicate.allows(p, argv):
					c.delicate = pat.delicate
				}
			}
		}
	}
	// The name in stat is cut short and easily set. It may spare a process, but
	// makes an agent only when nothing else could be read.
	try(p.Name, byName, !p.Known)
	try(p.Exe, byExe, true)
	if len(argv) > 0 {
		try(argv[0], byName, true)
		try(invocationOf(argv).script, byScript, true)
	}
	if p.Forked || c.by == byExe && !c.kind.AnyName && runsAsAnotherProgram(p, argv, c.kind) {
		c.kind = nil
	}
	return c
}

// runsAsAnotherProgram is for an agent's binary that is doing a chore under
// another name, as Claude Code's does for ugrep. A user's own link to it is not that.
func runsAsAnotherProgram(p *proctable.Process, argv []string, kind *Kind) bool {
	bare := func(name string) string {
		return strings.TrimSuffix(strings.TrimPrefix(base(unwrapNix(name)), "."), ".exe")
	}
	if len(argv) == 0 || bare(argv[0]) == bare(p.Exe) {
		return false
	}
	throughLink := p.Name != "" && strings.HasPrefix(base(argv[0]), p.Name) && !strings.Contains(argv[0], " ")
	return !throughLink || kind.hasMarked(p)
}

// hasMarked reports whether an agent of this kind is behind a process.
func (k *Kind) hasMarked(p *proctable.Process) bool {
	return slices.ContainsFunc(k.markerNames(), func(name string) bool { return p.Markers.Get(name) != "" })
}

// unwrapNix gives a program that Nix has renamed to .NAME-wrapped its name back.
func unwrapNix(path string) string {
	if bare, wrapped := strings.CutSuffix(path, "-wrapped"); wrapped && strings.HasPrefix(base(bare), ".") {
		return bare[:len(bare)-len(base(bare))] + base(bare)[1:]
	}
	return path
}

func (p *pattern) matches(name string) bool {
	if p.spare != nil && p.script && path.IsAbs(p.glob) && !path.IsAbs(name) { // its folder is unknown, so it may be this one
		ok, _ := path.Match(base(p.glob), base(name))
		return ok && !strings.ContainsAny(base(p.glob), wildcards)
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
	if len(m.WithArgs) > 0 && !hasArg(argv, m.WithArgs) {
		return false
	}
	if hasArg(argv, m.UnlessArgs) || hasCommand(argv, m.UnlessCommands) {
		return false
	}
	return !slices.ContainsFunc(m.UnlessPaths, func(piece string) bool { return runsFrom(p, argv, piece) })
}

// runsFrom reports whether a piece of a path is in that of a process's program, or of its script.
func runsFrom(p *proctable.Process, argv []string, piece string) bool {
	if strings.Contains(p.Exe, piece) {
		return true
	}
	return len(argv) > 0 && (strings.Contains(argv[0], piece) || strings.Contains(argv[scriptIndex(argv)], piece))
}

// hasCommand reports whether the first arguments, after any script, fit the words of some pattern.
func hasCommand(argv, patterns []string) bool {
	if len(patterns) == 0 || len(argv) == 0 {
		return false
	}
	fits := func(args []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			wanted := strings.Fields(pattern)
			return len(args) >= len(wanted) && slices.EqualFunc(wanted, args[:len(wanted)], argMatches)
		})
	}
	return fits(argv[1+scriptIndex(argv):])
}

// argMatches lets a wildcard cross slashes, since an argument is not a path.
func argMatches(glob, arg string) bool {
	ok, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(arg, "/", "\x00"))
	return ok
}

func hasArg(argv, patterns []string) bool {
	for _, arg := range argv[min(1, len(argv)):] {
		for _, glob := range patterns {
			if argMatches(glob, arg) {
				return true
			}
		}
	}
	return false
}

func base(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }
