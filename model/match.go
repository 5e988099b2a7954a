package model

import (
	"path"
	"slices"
	"strings"

	"github.com/agtree/agtree/proctable"
)

// class is what the catalog makes of one process, on its own.
type class struct {
	kind  *Kind
	spare *Spare
	by    source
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
}

type pattern struct {
	glob   string
	script bool
	// hint is a literal piece of the glob: a cheap test that most paths fail.
	hint  string
	kind  *Kind
	spare *Spare
}

const wildcards = `*?[\`

func newIndex(c *Catalog) index {
	x := index{literal: map[string][]pattern{}}
	add := func(m *Match, p pattern) {
		for i, glob := range slices.Concat(m.Programs, m.Scripts) {
			p.glob, p.script = strings.TrimSpace(glob), i >= len(m.Programs)
			p.hint = p.glob[:strings.IndexAny(p.glob+"*", wildcards)]
			if last := base(p.glob); strings.ContainsAny(last, wildcards) {
				x.wild = append(x.wild, p)
			} else {
				x.literal[last] = append(x.literal[last], p)
			}
		}
	}
	for _, k := range c.Kinds {
		add(&k.Match, pattern{kind: k})
	}
	for _, s := range c.Spares {
		add(&s.Match, pattern{spare: s})
	}
	return x
}

func (x index) classify(p *proctable.Process) (c class) {
	if p.Kernel {
		return c
	}
	argv := words(p.Argv)
	try := func(name string, by source, agents bool) {
		if name == "" {
			return
		}
		for _, patterns := range [][]pattern{x.literal[base(name)], x.wild} {
			for i := range patterns {
				switch pat := &patterns[i]; {
				case pat.script != (by == byScript) || !pat.matches(name):
				case pat.kind != nil && agents && pat.kind.allows(argv):
					c.kind, c.by = pat.kind, by
				case pat.spare != nil && c.spare == nil && pat.spare.allows(argv):
					c.spare = pat.spare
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
		if i := scriptIndex(argv); i > 0 {
			try(argv[i], byScript, true)
		}
	}
	if p.Forked {
		c.kind = nil
	}
	return c
}

func (p *pattern) matches(name string) bool {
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

func (m *Match) allows(argv []string) bool {
	return (len(m.WithArgs) == 0 || hasArg(argv, m.WithArgs)) && !hasArg(argv, m.UnlessArgs)
}

func hasArg(argv, patterns []string) bool {
	for _, arg := range argv[min(1, len(argv)):] {
		for _, glob := range patterns {
			// An argument is not a path, so a wildcard crosses slashes.
			if ok, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(arg, "/", "\x00")); ok {
				return true
			}
		}
	}
	return false
}

func base(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }
