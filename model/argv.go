package model

import (
	"slices"
	"strings"

	"github.com/agtree/agtree/model/getopt"
)

// words undoes the rewriting of argv into one string, as npm and browsers do.
// A lone path with a space in it stays whole.
func words(argv []string) []string {
	if len(argv) != 1 {
		return argv
	}
	first, rest, spaced := strings.Cut(argv[0], " ")
	if !spaced || strings.TrimSpace(first) == "" || strings.HasPrefix(first, "/") && !strings.HasPrefix(rest, "-") {
		return argv
	}
	return strings.Fields(argv[0])
}

func program(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	return strings.TrimPrefix(base(argv[0]), "-") // a login shell's dash
}

func isShell(name string) bool {
	switch name {
	case "sh", "bash", "dash", "zsh", "ksh", "ash", "fish", "csh", "tcsh", "nu":
		return true
	}
	return false
}

// interpreter is how one family of interpreters is told what to run.
type interpreter struct {
	getopt.Syntax
	// code are the options whose value is the program itself, and module the one whose value names it.
	code   []string
	module string
}

var (
	posixShell = &interpreter{Syntax: getopt.Syntax{Short: "oO", Long: []string{"--rcfile", "--init-file"}, Plus: true}}
	otherShell = &interpreter{
		Syntax: getopt.Syntax{Short: "cCdfop", Long: []string{"--command", "--commands", "--init-command", "--config"}},
		code:   []string{"-c", "--command", "--commands"},
	}
	python = &interpreter{Syntax: getopt.Syntax{Short: "cmWX", Long: []string{"--check-hash-based-pycs"}}, code: []string{"-c"}, module: "-m"}
	perl   = &interpreter{Syntax: getopt.Syntax{Short: "eEI", Joined: "CdDFimMx"}, code: []string{"-e", "-E"}}
	ruby   = &interpreter{Syntax: getopt.Syntax{Short: "eCEIr", Joined: "FiWx"}, code: []string{"-e"}}
	node   = &interpreter{
		Syntax: getopt.Syntax{Short: "Cr", Long: []string{
			"--require", "--import", "--loader", "--experimental-loader", "--env-file", "--conditions", "--title", "--disable-warning",
		}},
		code: []string{"-e", "-p", "--eval", "--print"},
	}
)

// interpreterNamed returns nil for any other program.
func interpreterNamed(name string) *interpreter {
	switch strings.TrimRight(name, "0123456789.") {
	case "node", "nodejs", "bun", "deno":
		return node
	case "python", "Python", "pypy":
		return python
	case "perl":
		return perl
	case "ruby":
		return ruby
	}
	switch {
	case name == "fish" || name == "nu":
		return otherShell
	case isShell(name):
		return posixShell
	}
	return nil
}

func isInterpreter(name string) bool { return interpreterNamed(name) != nil }

// invocation is what an interpreter has been asked to run. With neither code nor a script, it reads its stdin.
type invocation struct {
	// code is a program that stands in the command line.
	code string
	// script is a file or a module, and at its place in argv.
	script string
	at     int
	// hasArguments means that it reads its stdin, and has been given arguments for that program.
	hasArguments bool
}

// invocationOf never takes an argument for a script, since scripts are named where arguments are secret.
func invocationOf(argv []string) invocation {
	name := program(argv)
	in := interpreterNamed(name)
	if in == nil {
		return invocation{}
	}
	codeFollows, readsStdin := false, false
	for o := range in.Options(argv[1:]) {
		switch {
		case slices.Contains(in.code, o.Name):
			return invocation{code: o.Value}
		case o.Name != "" && o.Name == in.module:
			return invocation{script: o.Value, at: o.At + 1}
		case o.Name != "":
			codeFollows = codeFollows || in == posixShell && o.Name == "-c"
			readsStdin = readsStdin || in == posixShell && o.Name == "-s"
		case codeFollows:
			return invocation{code: o.Value}
		case readsStdin || o.Value == "-":
			return invocation{hasArguments: o.At+2 < len(argv) || readsStdin}
		case in == node && mayBeOptionsValue(argv, o.At+1):
		case o.Value == "run" && (name == "bun" || name == "deno"):
		default:
			return invocation{script: o.Value, at: o.At + 1}
		}
	}
	return invocation{}
}

// mayBeOptionsValue is for a bare word after one of node's long options, of which there are too many to list.
func mayBeOptionsValue(argv []string, at int) bool {
	before := argv[at-1]
	if !strings.HasPrefix(before, "--") || before == "--" || strings.Contains(before, "=") {
		return false
	}
	return at+1 < len(argv) && !strings.ContainsAny(argv[at], "./")
}

// scriptIndex returns where in argv an interpreter's script or module is, or 0.
func scriptIndex(argv []string) int { return invocationOf(argv).at }

// shellScript returns the SCRIPT of `sh -c SCRIPT`, or "".
func shellScript(argv []string) string {
	if !isShell(program(argv)) {
		return ""
	}
	return invocationOf(argv).code
}

func isInteractiveShell(argv []string) bool {
	return isShell(program(argv)) && invocationOf(argv) == invocation{}
}

// isRunner reports whether this is npx or one of its like, which fetch a
// program, run it and wait.
func isRunner(argv []string) bool {
	argv = words(argv)
	if i := scriptIndex(argv); i > 0 {
		argv = argv[i:]
	}
	verb := ""
	if len(argv) > 1 {
		verb = argv[1]
	}
	switch program(argv) {
	case "npx", "npx-cli.js", "bunx", "pnpx", "uvx":
		return true
	case "npm", "npm-cli.js", "pnpm", "pnpm.cjs", "yarn", "bun":
		return verb == "exec" || verb == "x" || verb == "dlx"
	case "uv", "pipx":
		return verb == "run" || verb == "tool"
	}
	return false
}
