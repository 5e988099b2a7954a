package agents

import "strings"

var gemini = Agent{
	Kind: "gemini", Unwrap: unwrapGemini,
	Hook: &Hook{Folder: ".gemini", File: "settings.json", Events: map[string]string{TurnStart: "BeforeAgent", TurnEnd: "AfterAgent"}},
}

// unwrapGemini reads SET-UP ( trap '…' EXIT ⏎ COMMAND ⏎ ) ⏎ __code=$?.
func unwrapGemini(script string) (string, bool) {
	_, rest, _ := strings.Cut(script, "' EXIT\n")
	end := strings.LastIndex(rest, "\n)\n")
	return rest[:max(end, 0)], end > 0
}
