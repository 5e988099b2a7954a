package agents

var qwen = Agent{
	Kind: "qwen",
	// It fires its prompt hook again after each tool result.
	Hook: &Hook{Folder: ".qwen", File: "settings.json", Events: promptAndStop, EmptyPromptIsNoTurn: true},
}
