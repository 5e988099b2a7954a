package kills

import (
	"path"
	"slices"
	"strings"

	"github.com/agtree/agtree/model/getopt"
	"github.com/agtree/agtree/proctable"
)

// longestName is how much of a program's name Linux keeps.
const longestName = 15

var killallOptions = options{
	getopt.Syntax{Short: "su", Long: []string{"--signal", "--user"}},
	"-s --signal -u --user -r --regexp -I --ignore-case -g --process-group -e --exact -q --quiet -v --verbose -w --wait",
}

func (w *world) killall(c call) output {
	flags, names := killallOptions.Mixed(withoutSignal(c.args))
	if !killallOptions.knows(flags) || (flags.Has("-s", "--signal") && !isSignal(flags.Value("-s", "--signal"))) {
		return unknownOutput
	}
	users := flags.Values("-u", "--user")
	hasName, isResolved := killallTest(flags, names)
	if !isResolved || len(names)+len(users) == 0 {
		return unknownOutput
	}
	w.reachesKill = true
	isOfUser := w.isOfUser(users...)
	matches := w.matching(func(p *proctable.Process) bool {
		return (len(users) == 0 || isOfUser(p)) && (len(names) == 0 || hasName(p))
	})
	if flags.Has("-g", "--process-group") {
		groups := map[int]bool{}
		for _, p := range matches {
			groups[p.PGID] = true
		}
		matches = w.matching(func(p *proctable.Process) bool { return groups[p.PGID] })
	}
	w.signal(c, matches...)
	return noOutput
}

// killallTest returns the test for having any of some names.
func killallTest(flags getopt.Flags, names []string) (_ test, isResolved bool) {
	ignoresCase := flags.Has("-I", "--ignore-case")
	var tests []test
	for _, name := range names {
		if !flags.Has("-r", "--regexp") {
			tests = append(tests, func(p *proctable.Process) bool { return isCalled(p, name, ignoresCase) })
			continue
		}
		pattern := compile(name, dialect{ignoresCase: ignoresCase})
		if pattern == nil {
			return nil, false
		}
		tests = append(tests, func(p *proctable.Process) bool { return pattern.MatchString(wholeName(p)) })
	}
	return func(p *proctable.Process) bool {
		return slices.ContainsFunc(tests, func(passes test) bool { return passes(p) })
	}, true
}

func isCalled(p *proctable.Process, name string, ignoresCase bool) bool {
	if strings.Contains(name, "/") {
		return p.Exe == name
	}
	own := wholeName(p)
	return own == name || (ignoresCase && strings.EqualFold(own, name))
}

// wholeName finds in the command line a name that the kernel has cut.
func wholeName(p *proctable.Process) string {
	for i := 0; len(p.Name) == longestName && i < len(p.Argv); i++ {
		if name := path.Base(p.Argv[i]); strings.HasPrefix(name, p.Name) {
			return name
		}
	}
	return p.Name
}

// pidof prints the newest first.
func (w *world) pidof(c call) output {
	if slices.ContainsFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		return unknownOutput
	}
	matches := w.matching(func(p *proctable.Process) bool {
		if len(p.Argv) == 0 {
			return false
		}
		names := []string{p.Argv[0], path.Base(p.Argv[0]), p.Exe, path.Base(p.Exe)}
		return slices.ContainsFunc(c.args, func(name string) bool { return slices.Contains(names, name) })
	})
	slices.Reverse(matches)
	return onOneLine(w.printed(matches, pidOf))
}

func onOneLine(o output) output {
	if o.text != "" {
		o.text = strings.Join(lines(o.text), " ") + "\n"
	}
	return o
}
