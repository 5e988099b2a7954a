package agents

import "testing"

// The titles are those that the agents set.
func TestTitles(t *testing.T) {
	for _, c := range [][3]string{
		{"codex", "[ ! ] Action Required | STAGE | shop", Waiting},
		{"codex", "⠴ Action Required | shop", Busy},
		{"codex", "STAGE | shop", ""},
		{"gemini", "✋  Action Required (shop)", Waiting},
		{"gemini", "✦  Working… (shop)", Busy},
		{"gemini", "◇  Ready (Action Required)", Idle},
		{"gemini", "host", ""},
		{"qwen", "✳︎ Qwen - shop", Waiting},
		{"qwen", "◐︎ Qwen - shop", Busy},
		{"qwen", "Qwen - shop", Idle},
		{"qwen", "", ""},
	} {
		if got := Find(c[0]).Title(c[1]); got != c[2] {
			t.Errorf("%s %q: got %q", c[0], c[1], got)
		}
	}
}
