package kills

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/model/getopt"
	"github.com/agtree/agtree/proctable"
)

const matchFlags = "-f --full -x --exact -i --ignore-case -n --newest -o --oldest -A --ignore-ancestors " +
	"-u --euid -U --uid -P --parent -g --pgroup -s --session "

var (
	matchSyntax  = getopt.Syntax{Short: "uUPgsd", Long: []string{"--euid", "--uid", "--parent", "--pgroup", "--session", "--signal"}}
	pkillOptions = options{matchSyntax, matchFlags + "--signal -e --echo -c --count"}
	pgrepOptions = options{matchSyntax, matchFlags + "-v --inverse -d -l --list-name -a --list-full"}
)

func (w *world) pkill(c call) output {
	flags, operands := pkillOptions.Mixed(withoutSignal(c.args))
	if !pkillOptions.knows(flags) || (flags.Has("--signal") && !isSignal(flags.Value("--signal"))) {
		return unknownOutput
	}
	w.reachesKill = true
	matches, _ := w.matchAsPgrep(flags, operands)
	w.signal(c, matches...)
	return noOutput
}

func (w *world) pgrep(c call) output {
	flags, operands := pgrepOptions.Mixed(c.args)
	if !pgrepOptions.knows(flags) || strings.TrimSpace(flags.Value("-d")) != "" {
		return unknownOutput
	}
	matches, isResolved := w.matchAsPgrep(flags, operands)
	switch {
	case !isResolved:
		return unknownOutput
	case flags.Has("-a", "--list-full") && !w.IsMac:
		return w.printed(matches, func(p *proctable.Process) string { return pidOf(p) + " " + commandLine(p) })
	case flags.Has("-l", "--list-name"):
		return w.printed(matches, func(p *proctable.Process) string { return pidOf(p) + " " + p.Name })
	}
	return w.printed(matches, pidOf)
}

type test func(*proctable.Process) bool

func (w *world) matchAsPgrep(flags getopt.Flags, operands []string) (matches []*proctable.Process, isResolved bool) {
	tests, isResolved := w.testsOf(flags, operands)
	wantsNewest, wantsOldest := flags.Has("-n", "--newest"), flags.Has("-o", "--oldest")
	if !isResolved || len(tests) == 0 || (wantsNewest && w.hasStartedJob) {
		return nil, false
	}
	isInverse, sparesAncestors := flags.Has("-v", "--inverse"), flags.Has("-A", "--ignore-ancestors") || w.IsMac
	matches = w.matching(func(p *proctable.Process) bool {
		if sparesAncestors && slices.Contains(w.Ancestors, p.PID) {
			return false
		}
		return slices.ContainsFunc(tests, func(passes test) bool { return !passes(p) }) == isInverse
	})
	byAge := func(a, b *proctable.Process) int { return a.ID.Compare(b.ID) }
	switch {
	case len(matches) > 0 && wantsNewest:
		matches = []*proctable.Process{slices.MaxFunc(matches, byAge)}
	case len(matches) > 0 && wantsOldest:
		matches = []*proctable.Process{slices.MinFunc(matches, byAge)}
	}
	return matches, true
}

// testsOf returns all that a process must pass.
func (w *world) testsOf(flags getopt.Flags, operands []string) (tests []test, isResolved bool) {
	for _, flag := range flags {
		values := strings.Split(flag.Value, ",")
		var number func(*proctable.Process) int
		switch flag.Name {
		case "-u", "--euid", "-U", "--uid":
			tests = append(tests, w.isOfUser(values...))
		case "-P", "--parent":
			number = func(p *proctable.Process) int { return p.PPID }
		case "-g", "--pgroup":
			number = func(p *proctable.Process) int { return p.PGID }
		case "-s", "--session":
			number = func(p *proctable.Process) int { return p.SID }
		}
		if number == nil {
			continue
		}
		if slices.Contains(values, "0") || slices.Contains(values, ownJob) {
			return nil, false // those are the command's own, which has yet to start
		}
		tests = append(tests, func(p *proctable.Process) bool { return slices.Contains(values, strconv.Itoa(number(p))) })
	}
	if len(operands) == 0 {
		return tests, true
	}
	pattern := compile(operands[0], dialect{isWhole: flags.Has("-x", "--exact"), ignoresCase: flags.Has("-i", "--ignore-case")})
	if pattern == nil || len(operands) > 1 {
		return nil, false
	}
	if flags.Has("-f", "--full") {
		return append(tests, func(p *proctable.Process) bool { return pattern.MatchString(commandLine(p)) }), true
	}
	return append(tests, func(p *proctable.Process) bool { return pattern.MatchString(p.Name) }), true
}

func (w *world) isOfUser(users ...string) test {
	return func(p *proctable.Process) bool {
		return slices.Contains(users, strconv.Itoa(p.UID)) || (w.Users[p.UID] != "" && slices.Contains(users, w.Users[p.UID]))
	}
}

func commandLine(p *proctable.Process) string {
	if len(p.Argv) == 0 {
		return "[" + p.Name + "]"
	}
	return strings.ReplaceAll(strings.Join(p.Argv, " "), "\n", " ")
}

// psListings are the common ways to list every process, each with the columns before the command.
// Those that are not known are question marks.
var psListings = map[string]string{
	"aux": "USER PID ? ? ? ? ? ? ? ?", "axu": "USER PID ? ? ? ? ? ? ? ?", "-aux": "USER PID ? ? ? ? ? ? ? ?",
	"-ef": "USER PID PPID ? ? ? ?", "ax": "PID ? ? ?",
	"-eo pid,args": "PID", "-eo pid,cmd": "PID", "-eo pid,command": "PID",
}

func (w *world) ps(c call) output {
	columns, isKnown := psListings[strings.TrimRight(strings.Join(c.args, " "), "w")]
	if !isKnown {
		return unknownOutput
	}
	all := w.matching(func(*proctable.Process) bool { return true })
	return known(columns + "\n").followedBy(w.printed(all, func(p *proctable.Process) string {
		cells := strings.Replace(columns, "PPID", strconv.Itoa(p.PPID), 1)
		cells = strings.Replace(cells, "PID", pidOf(p), 1)
		return strings.Replace(cells, "USER", w.userOf(p), 1) + " " + commandLine(p)
	}))
}

func (w *world) userOf(p *proctable.Process) string {
	return cmp.Or(w.Users[p.UID], strconv.Itoa(p.UID))
}
