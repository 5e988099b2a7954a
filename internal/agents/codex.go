package agents

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

var codex = Agent{
	Kind: "codex", Home: Folder{Variable: "CODEX_HOME", Default: ".codex"},
	Status: codexStatus, FolderArgs: []string{"-C*", "--cd", "--cd=*"}, KeepsScreen: true,
	Hook: &Hook{Settings: "hooks.json", Events: promptAndStop, Advice: "Codex will ask you to trust the new hooks."},
}

var codexDialect = Dialect{Field: "payload.type", Start: "task_started", Idle: []string{"task_complete", "turn_aborted"}, Folder: "payload.cwd"}

// codexStatus reads the rollouts that the agent holds open, one a thread, wherever CODEX_HOME puts them.
func codexStatus(a Running) Status {
	const idLength = len("01a2ab8f-04e7-7cf2-aaee-8c0bbebf3516")
	status := Status{Threads: map[string]Activity{}}
	for _, path := range a.OpenFiles() {
		name, isLog := strings.CutSuffix(filepath.Base(path), ".jsonl")
		if isLog && strings.HasPrefix(name, "rollout-") && len(name) > idLength {
			status.Threads[name[len(name)-idLength:]] = a.Follow(path, codexDialect)
		}
	}
	status.Sessions = slices.Sorted(maps.Keys(status.Threads))
	return status
}
