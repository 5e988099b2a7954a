package model

import (
	"slices"
	"strings"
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

func isInterpreter(name string) bool {
	switch strings.TrimRight(name, "0123456789.") {
	case "node", "nodejs", "bun", "deno", "python", "Python", "pypy", "ruby", "perl":
		return true
	}
	return isShell(name)
}

// Options of node, Python and shells whose value is the next word.
var valueFlags = []string{
	"-r", "--require", "--import", "--loader", "--experimental-loader", "--env-file", "--conditions", "--title", "--disable-warning",
	"-W", "-X", "-o", "-O", "--rcfile", "--init-file",
}

// joinedModule starts an argument of Python that names a module, as in -mpre_commit.
const joinedModule = "-m"

// scriptIndex returns where in argv an interpreter's script or module is, or 0.
func scriptIndex(argv []string) int {
	name := program(argv)
	if !isInterpreter(name) || shellScript(argv) != "" {
		return 0
	}
	for i := 1; i < len(argv); i++ {
		switch arg := argv[i]; {
		case arg == "-" || !isShell(name) && slices.Contains([]string{"-c", "-e", "-p", "--eval", "--print"}, arg):
			return 0
		case slices.Contains(valueFlags, arg):
			i++
		case arg == "run" && (name == "bun" || name == "deno"):
		case !strings.HasPrefix(arg, "-"):
			return i
		case strings.HasPrefix(name, "python") && len(arg) > len(joinedModule) && strings.HasPrefix(arg, joinedModule):
			return i
		}
	}
	return 0
}

// shellScript returns the SCRIPT of `sh -c SCRIPT`, or "".
func shellScript(argv []string) string {
	if !isShell(program(argv)) {
		return ""
	}
	inline := false
	for i := 1; i < len(argv); i++ {
		switch arg := argv[i]; {
		case slices.Contains(valueFlags, arg):
			i++
		case strings.HasPrefix(arg, "--"):
		case strings.HasPrefix(arg, "-"):
			inline = inline || strings.Contains(arg, "c")
		case inline:
			return arg
		default:
			return ""
		}
	}
	return ""
}

func isInteractiveShell(argv []string) bool {
	return isShell(program(argv)) && shellScript(argv) == "" && scriptIndex(argv) == 0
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
