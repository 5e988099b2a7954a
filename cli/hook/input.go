package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/view"
)

const (
	// inputWait is for an agent that neither writes to our stdin nor closes it.
	inputWait = 200 * time.Millisecond
	maxInput  = 32 << 20
)

// arrival says what came on stdin. The zero value is input that was late or broken.
type arrival uint8

const (
	// empty is no input at all, as when a person runs the hook.
	empty arrival = iota + 1
	whole
)

// payload is the part of a hook's input that matters.
type payload struct {
	Event      string  `json:"hook_event_name"`
	Session    string  `json:"session_id"`
	Task       string  `json:"taskId"`
	Prompt     *string `json:"prompt"`
	Tool       string  `json:"tool_name"`
	Notice     string  `json:"notification_type"`
	Transcript string  `json:"transcript_path"`
	// Either of these is set when the event is a subagent's.
	Subagent        string `json:"agent_id"`
	CopilotSubagent string `json:"agentId"`

	// The rest is about a call of a tool. Copilot has names of its own.
	Folder      string          `json:"cwd"`
	Call        string          `json:"tool_use_id"`
	Input       json.RawMessage `json:"tool_input"`
	Response    json.RawMessage `json:"tool_response"`
	Error       json.RawMessage `json:"error"`
	CopilotTool string          `json:"toolName"`
	CopilotArgs json.RawMessage `json:"toolArgs"`
	CopilotSaid json.RawMessage `json:"toolResult"`

	arrival arrival
}

// readInput waits only a short while for stdin.
func readInput() payload {
	if term.IsTerminal(os.Stdin.Fd()) {
		return payload{arrival: empty}
	}
	read := make(chan payload, 1)
	go func() { read <- decode(os.Stdin) }()
	select {
	case p := <-read:
		return p
	case <-time.After(inputWait):
		return payload{}
	}
}

func decode(input io.Reader) (p payload) {
	err := json.NewDecoder(io.LimitReader(input, maxInput)).Decode(&p)
	switch {
	case errors.Is(err, io.EOF):
		p.arrival = empty
	case err == nil:
		p.arrival = whole
	}
	return p
}

// event returns one of the events of package agents, or "" for whatever is not understood.
func (p payload) event(args []string) string {
	if len(args) > 0 {
		flag, value, _ := strings.Cut(strings.Replace(strings.Join(args, " "), "=", " ", 1), " ")
		if flag != "--event" {
			return ""
		}
		return value
	}
	if p.Event != "" {
		return agents.EventNamed(p.Event)
	}
	if p.arrival == empty || p.Prompt != nil {
		return agents.TurnStart
	}
	return ""
}

// isPersonsPrompt reports whether the start of a turn is one. Agents fire that hook for
// other things too, and a false start would hide work that is still running.
func (p payload) isPersonsPrompt(hook *agents.Hook) bool {
	if p.arrival != whole {
		return p.arrival == empty
	}
	if p.isSubagents() {
		return false
	}
	if p.Prompt == nil || hook == nil {
		return true
	}
	if *p.Prompt == "" {
		return !hook.EmptyPromptIsNoTurn
	}
	return !hook.IsNotice(*p.Prompt)
}

func (p payload) subagent() string { return cmp.Or(p.Subagent, p.CopilotSubagent) }

func (p payload) isSubagents() bool { return p.subagent() != "" }

func (p payload) caller() view.Caller { return view.Caller{Session: p.Session, Folder: p.Folder} }

func (p payload) tool() string { return cmp.Or(p.Tool, p.CopilotTool) }

// arguments are those of the tool. Some releases of Copilot give them as a string of JSON.
func (p payload) arguments() gjson.Result {
	arguments := gjson.ParseBytes(slices.Concat(p.Input, p.CopilotArgs))
	if arguments.Type == gjson.String {
		return gjson.Parse(arguments.Str)
	}
	return arguments
}

func (p payload) command() string { return p.arguments().Get("command").Str }

// output returns what a shell command has printed, in whichever fields its agent has that.
func (p payload) output() string {
	var parts []string
	for _, raw := range []json.RawMessage{p.Response, p.Error, p.CopilotSaid} {
		value := gjson.ParseBytes(raw)
		parts = append(parts, value.Str)
		for _, field := range []string{"stdout", "stderr", "llmContent", "textResultForLlm"} {
			parts = append(parts, value.Get(field).Str)
		}
	}
	return strings.Join(parts, "\n")
}
