package kills

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/agtree/agtree/model/getopt"
)

// call is one run of a program.
type call struct {
	args   []string
	stdin  output
	asRoot bool
}

// with returns the same call with other arguments.
func (c call) with(args []string) call {
	c.args = args
	return c
}

// runProgram is given the program as the first argument. One that is not known here, such as ssh or docker, kills nothing here.
func (s *shell) runProgram(c call) output {
	if len(c.args) == 0 || isUnknown(c.args[0]) || !s.spend(len(c.args)+len(c.stdin.text)) {
		return unknownOutput
	}
	if body := s.functions[c.args[0]]; body != nil {
		return s.runFunction(body, c)
	}
	name, c := path.Base(c.args[0]), c.with(c.args[1:])
	switch name {
	case "sudo", "doas":
		return s.sudo(c)
	case "sh", "bash", "zsh", "dash":
		return s.innerShell(c)
	case "eval":
		return s.eval(c)
	case "xargs":
		return s.xargs(c)
	case "kill":
		return s.kill(c)
	case "cd", "pushd", "popd":
		s.hasMoved = true
		return noOutput
	case "source", ".":
		s.forgetAll()
		return unknownOutput
	case "shift", "set":
		s.setArguments([]string{unknown})
		return noOutput
	case "read", "unset", "mapfile", "readarray", "printf":
		for _, variable := range c.args {
			s.variables[variable] = unknown
		}
		return unknownOutput
	}
	if inner := commandInside(name, c.args); inner != nil {
		return s.runProgram(c.with(inner))
	}
	if slices.ContainsFunc(c.args, isUnknown) {
		s.reachesKill = s.reachesKill || name == "pkill" // its arguments may only be waiting for the facts
		return unknownOutput
	}
	return s.runTool(name, c)
}

// runTool is for the programs that run no other. All their arguments are known.
func (w *world) runTool(name string, c call) output {
	switch name {
	case "pkill":
		return w.pkill(c)
	case "killall":
		return w.killall(c)
	case "fuser":
		return w.fuser(c)
	case "kill-port":
		return w.killPort(c)
	case "pgrep":
		return w.pgrep(c)
	case "pidof":
		return w.pidof(c)
	case "ps":
		return w.ps(c)
	case "lsof":
		return w.lsof(c)
	case "whoami", "id":
		return w.identity(name, c)
	}
	if w.hasStartedJob && (name == "head" || name == "tail") {
		return unknownOutput // the line that it picks may be that job's
	}
	return runFilter(name, c)
}

func (w *world) identity(name string, c call) output {
	switch written := strings.Join(append([]string{name}, c.args...), " "); {
	case c.asRoot:
	case written == "whoami" || written == "id -un":
		return known(w.userName() + "\n")
	case written == "id -u":
		return known(strconv.Itoa(w.UID) + "\n")
	}
	return unknownOutput
}

func (s *shell) runFunction(body *syntax.Stmt, c call) output {
	s.setArguments(c.args[1:])
	defer s.setArguments([]string{unknown})
	return s.runAll([]*syntax.Stmt{body}, c.stdin)
}

// setArguments sets $@, and $1 to $9.
func (s *shell) setArguments(args []string) {
	const positions = 9
	s.variables["@"] = strings.Join(args, gap)
	for i := range positions {
		name := strconv.Itoa(i + 1)
		delete(s.variables, name)
		if i < len(args) {
			s.variables[name] = args[i]
		}
	}
}

// options reads a program's flags. Known has every name that is understood, with spaces between.
type options struct {
	getopt.Syntax
	known string
}

func (o options) knows(flags getopt.Flags) bool {
	names := strings.Fields(o.known)
	return !slices.ContainsFunc(flags, func(flag getopt.Option) bool { return !slices.Contains(names, flag.Name) })
}

// leading returns the flags before the first operand, and the rest. There is no rest after a flag that is not known.
func (o options) leading(args []string) (flags getopt.Flags, rest []string) {
	flags, rest = o.Leading(args)
	if !o.knows(flags) {
		return nil, nil
	}
	return flags, rest
}

// wrappers run the command after their flags. Some take an operand before it.
var wrappers = map[string]struct {
	options
	operands int
}{
	"command": {}, "builtin": {}, "exec": {}, "nohup": {}, "time": {},
	"env":     {options: options{known: "-i"}},
	"setsid":  {options: options{known: "-f -w"}},
	"nice":    {options: options{getopt.Syntax{Short: "n"}, "-n"}},
	"timeout": {options{getopt.Syntax{Short: "sk"}, "-s -k --signal --kill-after --foreground --preserve-status"}, 1},
}

// commandInside returns the command that a wrapper or a runner of npm packages runs, or nil.
func commandInside(name string, args []string) []string {
	if wrapper, isWrapper := wrappers[name]; isWrapper {
		_, rest := wrapper.leading(args)
		return withoutAssignments(rest[min(wrapper.operands, len(rest)):])
	}
	switch name {
	case "npm", "pnpm", "yarn", "bun":
		if len(args) == 0 || !slices.Contains([]string{"exec", "dlx", "x"}, args[0]) {
			return nil
		}
		args = args[1:]
	case "npx", "pnpx", "bunx":
	default:
		return nil
	}
	_, rest := options{known: "-y -q --yes --quiet --no-install"}.leading(args)
	if len(rest) == 0 {
		return nil
	}
	program, _, _ := strings.Cut(rest[0], "@")
	return append([]string{program}, rest[1:]...)
}

func withoutAssignments(args []string) []string {
	for len(args) > 0 && strings.Contains(args[0], "=") {
		args = args[1:]
	}
	return args
}

func (s *shell) sudo(c call) output {
	flags, rest := options{getopt.Syntax{Short: "u"}, "-n -E -H -S -k -u --non-interactive --preserve-env"}.leading(c.args)
	if user := flags.Value("-u"); user != "" && user != "root" {
		return unknownOutput
	}
	c.asRoot = true
	return s.runProgram(c.with(withoutAssignments(rest)))
}

func (s *shell) innerShell(c call) output {
	flags, rest := options{getopt.Syntax{Short: "o"}, "-c -l -e -u -x -o --login --norc --noprofile"}.leading(c.args)
	if !flags.Has("-c") || len(rest) == 0 {
		return unknownOutput
	}
	inner := &shell{world: s.world, variables: s.inherited(), asRoot: c.asRoot}
	inner.setArguments(rest[min(2, len(rest)):])
	return inner.eval(c.with(rest[:1]))
}

// eval follows a script that has unknown parts too, since each of those may be pids that are only waiting for the facts.
func (s *shell) eval(c call) output {
	return s.runScript(strings.ReplaceAll(strings.Join(c.args, " "), unknown, "${?}"), c.stdin)
}

var xargsOptions = options{getopt.Syntax{Short: "nILP", Joined: "i"}, "-r -t -n -I -i -L -P --no-run-if-empty --max-args"}

func (s *shell) xargs(c call) output {
	flags, command := xargsOptions.leading(c.args)
	if len(command) == 0 {
		return unknownOutput
	}
	input, placeholder := c.stdin.text, flags.Value("-I", "-i")
	if !c.stdin.isKnown {
		input = unknown
	}
	c.stdin = unknownOutput
	if !flags.Has("-I", "-i") {
		s.runProgram(c.with(slices.Concat(command, strings.Fields(input))))
		return unknownOutput
	}
	if placeholder == "" {
		placeholder = "{}"
	}
	for _, line := range trimAll(lines(input)) {
		args := slices.Clone(command)
		for i, arg := range args {
			if s.spend(len(arg) + strings.Count(arg, placeholder)*len(line)) {
				args[i] = strings.ReplaceAll(arg, placeholder, line)
			}
		}
		s.runProgram(c.with(args))
	}
	return unknownOutput
}
