package agents

var cline = Agent{
	Kind: "cline", Home: Folder{Variable: "CLINE_DIR", Default: ".cline"},
	Hook: &Hook{Files: []File{clineHook("TaskStart", TurnStart), clineHook("TaskComplete", TurnEnd)}},
}

func clineHook(name, event string) File {
	script := func(program string) string {
		return "#!/bin/sh\n# Tells agtree of a turn. Remove it with: agtree hook uninstall cline\n" + HookCommand(program, event) + "\n"
	}
	return File{Name: "hooks/" + name, Executable: true, Text: script}
}
