package model

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/model/cmdline"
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
	if script := cmdline.ShellScript(n.Argv); script != "" {
		return unwrap(script)
	}
	argv := slices.Clone(cmdline.Words(n.Argv))
	argv[0] = cmdline.Base(argv[0])
	if i := cmdline.ScriptIndex(argv); i > 0 && path.IsAbs(argv[i]) {
		argv[i] = scriptName(argv[i])
		if n.Mark == MarkService || n.class.By == catalog.ByScript {
			argv = argv[i:]
		} else {
			argv = slices.Delete(argv, 1, i)
		}
	}
	return strings.Join(argv, " ")
}

// Shell returns the name of the shell whose script Command shows, or "".
func (n *Node) Shell() string {
	if cmdline.ShellScript(n.Argv) == "" {
		return ""
	}
	return cmdline.Program(n.Argv)
}

// Program names the process without its arguments, which may be secret.
func (n *Node) Program() string {
	argv := cmdline.Words(n.Argv)
	if script := cmdline.Script(argv); script != "" {
		return cmdline.Program(argv) + " " + scriptName(script)
	}
	if n.hasTitle(argv) {
		return cmp.Or(cmdline.Base(n.Exe), n.Name)
	}
	if name, _, _ := strings.Cut(cmdline.Program(argv), " "); name != "" && !n.Wrapper {
		return name
	}
	return n.Name
}

// hasTitle is for a process that has written over its argv something of which the end is no program, but perhaps an argument.
func (n *Node) hasTitle(argv []string) bool {
	if len(argv) != 1 || argv[0] == n.Exe {
		return false
	}
	return strings.Contains(argv[0], " ") || strings.Contains(argv[0], "://") || strings.ContainsAny(cmdline.Base(argv[0]), "=@")
}

// scriptName names a script by its file, or by its package if the file says nothing.
func scriptName(script string) string {
	dull := []string{"index", "cli", "main", "__main__", "bin", "dist", "build", "lib", "src", "out"}
	for dir := script; len(dir) > 1; dir = path.Dir(dir) {
		if name := cmdline.Base(dir); !slices.Contains(dull, strings.TrimSuffix(name, path.Ext(name))) {
			return name
		}
	}
	return cmdline.Base(script)
}

// unwrap finds the user's command in the script that an agent or npm wraps around it.
func unwrap(script string) string {
	if command, found := agents.Unwrap(script); found {
		return command
	}
	if rest, ok := strings.CutPrefix(script, "'"); ok { // npm: 'PROGRAM' ARGS
		return strings.Replace(rest, "'", "", 1)
	}
	return script
}
