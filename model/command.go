package model

import (
	"path"
	"slices"
	"strings"
)

// Command returns the command that a person would recognise: the one inside a
// tool's shell wrapper, a script by its name, a service by its own. Like all
// text from a process, it may hold control characters.
func (n *Node) Command() string {
	if len(n.Argv) == 0 {
		return n.Name
	}
	if n.Wrapper {
		return "agtree run"
	}
	if script := shellScript(n.Argv); script != "" {
		return unwrap(script)
	}
	argv := slices.Clone(words(n.Argv))
	argv[0] = base(argv[0])
	if i := scriptIndex(argv); i > 0 && path.IsAbs(argv[i]) {
		argv[i] = scriptName(argv[i])
		if n.Mark == MarkService || n.class.by == byScript {
			argv = argv[i:]
		} else {
			argv = slices.Delete(argv, 1, i)
		}
	}
	return strings.Join(argv, " ")
}

// Shell returns the name of the shell whose script Command shows, or "".
func (n *Node) Shell() string {
	if shellScript(n.Argv) == "" {
		return ""
	}
	return program(n.Argv)
}

// Program names the process without its arguments, which may be secret.
func (n *Node) Program() string {
	argv := words(n.Argv)
	if i := scriptIndex(argv); i > 0 {
		return program(argv) + " " + scriptName(argv[i])
	}
	if name, _, _ := strings.Cut(program(argv), " "); name != "" && !n.Wrapper {
		return name
	}
	return n.Name
}

// scriptName names a script by its file, or by its package if the file says nothing.
func scriptName(script string) string {
	dull := []string{"index", "cli", "main", "__main__", "bin", "dist", "build", "lib", "src", "out"}
	for dir := script; len(dir) > 1; dir = path.Dir(dir) {
		if name := base(dir); !slices.Contains(dull, strings.TrimSuffix(name, path.Ext(name))) {
			return name
		}
	}
	return base(script)
}

// unwrap finds the user's command in the script that an agent wraps around it.
func unwrap(script string) string {
	// Claude Code: SET-UP && eval 'COMMAND' < /dev/null && pwd -P >| FILE
	if _, rest, ok := strings.Cut(script, "&& eval "); ok {
		if command := shellWord(rest); command != "" {
			return command
		}
	}
	// Gemini CLI: SET-UP ( trap '…' EXIT ⏎ COMMAND ⏎ ) ⏎ __code=$?
	if _, rest, ok := strings.Cut(script, "' EXIT\n"); ok {
		if end := strings.LastIndex(rest, "\n)\n"); end > 0 {
			return rest[:end]
		}
	}
	// npm: 'PROGRAM' ARGS
	if rest, ok := strings.CutPrefix(script, "'"); ok {
		return strings.Replace(rest, "'", "", 1)
	}
	return script
}

// shellWord returns the first word of a script, unquoted.
func shellWord(script string) string {
	var word []byte
	var quote byte
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && c == ' ':
			return string(word)
		case quote != '\'' && c == '\\' && i+1 < len(script):
			i++
			word = append(word, script[i])
		default:
			word = append(word, c)
		}
	}
	return string(word)
}
