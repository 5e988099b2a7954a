// Package cmdline reads command lines: which program one names, and what an interpreter or a runner was told to run.
package cmdline

import (
	"slices"
	"strings"

	"github.com/agtree/agtree/model/getopt"
)

// Words undoes the rewriting of argv into one string, as npm and browsers do.
// A lone path with a space in it stays whole.
func Words(argv []string) []string {
	if len(argv) != 1 {
		return argv
	}
	first, rest, spaced := strings.Cut(argv[0], " ")
	isPath := strings.HasPrefix(first, "/") && !strings.HasPrefix(rest, "-")
	if !spaced || strings.TrimSpace(first) == "" || isPath {
		return argv
	}
	return strings.Fields(argv[0])
}

// Program returns the name of the program, without its folder.
func Program(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	return strings.TrimPrefix(Base(argv[0]), "-") // a login shell's dash
}

// IsShell reports whether a program's name is a shell's.
func IsShell(name string) bool {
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
	python = &interpreter{
		Syntax: getopt.Syntax{Short: "cmWX", Long: []string{"--check-hash-based-pycs"}},
		code:   []string{"-c"}, module: "-m",
	}
	perl = &interpreter{Syntax: getopt.Syntax{Short: "eEI", Joined: "CdDFimMx"}, code: []string{"-e", "-E"}}
	ruby = &interpreter{Syntax: getopt.Syntax{Short: "eCEIr", Joined: "FiWx"}, code: []string{"-e"}}
	node = &interpreter{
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
	case IsShell(name):
		return posixShell
	}
	return nil
}

// IsInterpreter reports whether a program's name is that of a shell, node, python or their like.
func IsInterpreter(name string) bool { return interpreterNamed(name) != nil }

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
	name := Program(argv)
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
			codeFollows = codeFollows || (in == posixShell && o.Name == "-c")
			readsStdin = readsStdin || (in == posixShell && o.Name == "-s")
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

// ScriptIndex returns where in argv an interpreter's script or module is, or 0.
func ScriptIndex(argv []string) int { return invocationOf(argv).at }

// ShellScript returns the SCRIPT of `sh -c SCRIPT`, or "".
func ShellScript(argv []string) string {
	if !IsShell(Program(argv)) {
		return ""
	}
	return invocationOf(argv).code
}

// IsInteractiveShell reports whether it is a shell that was given nothing to run.
func IsInteractiveShell(argv []string) bool {
	return IsShell(Program(argv)) && invocationOf(argv) == invocation{}
}

// IsRunner reports whether this is npx or one of its like, which fetch a
// program, run it and wait.
func IsRunner(argv []string) bool {
	argv = Words(argv)
	if i := ScriptIndex(argv); i > 0 {
		argv = argv[i:]
	}
	verb := ""
	if len(argv) > 1 {
		verb = argv[1]
	}
	switch Program(argv) {
	case "npx", "npx-cli.js", "bunx", "pnpx", "uvx":
		return true
	case "npm", "npm-cli.js", "pnpm", "pnpm.cjs", "yarn", "bun":
		return verb == "exec" || verb == "x" || verb == "dlx"
	case "uv", "pipx":
		return verb == "run" || verb == "tool"
	}
	return false
}

// Script returns the file or module that an interpreter runs, or "".
func Script(argv []string) string { return invocationOf(argv).script }
