package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/agtree/agtree/model/agents"
)

// addEntries puts our hooks into settings of the shape
// {"hooks": {"EVENT": [{"hooks": [{"type": "command", "command": "…"}]}]}}.
func addEntries(text string, hook *agents.Hook, program string) (string, error) {
	if strings.Trim(text, blank) == "" {
		text = "{}\n"
	}
	d, err := parseSettings(text, hook.Events)
	if err != nil {
		return "", err
	}
	for _, event := range agents.Events {
		name, want := hook.Events[event], agents.Quote(agents.HookCommand(program, event))
		entry := `{"hooks":[{"type":"command","command":` + want + `}]}`
		if event == agents.Command {
			entry = `{"matcher":` + agents.Quote(hook.Replies.ShellTool) + `,` + entry[1:]
		}
		// An agent may have one name for two events. Each then has an entry of its own.
		isForEvent := func(found string) bool { return found == event || hook.Events[found] != name }
		switch at := d.findOurs(name, isForEvent); {
		case name == "":
		case at != nil:
			d.replace(append(at, "command"), want)
		case d.get("hooks", name).Exists():
			d.add([]string{"hooks", name}, "", entry)
		case d.get("hooks").Exists():
			d.add([]string{"hooks"}, name, "["+entry+"]")
		default:
			d.add(nil, "hooks", "{"+agents.Quote(name)+":["+entry+"]}")
		}
	}
	return d.text, nil
}

// removeEntries takes our hooks out, and each container that they leave empty.
func removeEntries(text string, events map[string]string) (string, error) {
	if strings.Trim(text, blank) == "" {
		return text, nil
	}
	d, err := parseSettings(text, events)
	if err != nil {
		return "", err
	}
	isForAny := func(string) bool { return true }
	for _, name := range events {
		for at := d.findOurs(name, isForAny); at != nil; at = d.findOurs(name, isForAny) {
			if len(d.members(at[:4])) == 1 {
				at = at[:3] // the entry goes whole, with any matcher
			}
			for len(at) > 1 && len(at) < 4 && len(d.members(at[:len(at)-1])) == 1 {
				at = at[:len(at)-1]
			}
			d.remove(at)
		}
	}
	return d.text, nil
}

func parseSettings(text string, events map[string]string) (*document, error) {
	var parsed any
	body := strings.TrimPrefix(text, bom)
	if err := json.Unmarshal([]byte(body), &parsed); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += strings.Count(body[:syntax.Offset], "\n")
		}
		return nil, fmt.Errorf("it is not plain JSON, perhaps for a comment, a trailing comma, curly quotes or True for true (line %d: %w)", line, err)
	}
	d := newDocument(text)
	if hooks := d.get("hooks"); !d.get().IsObject() || (hooks.Exists() && !hooks.IsObject()) {
		return nil, errors.New(`it is not an object with an object under "hooks"`)
	}
	for _, name := range events {
		if list := d.get("hooks", name); list.Exists() && !list.IsArray() {
			return nil, fmt.Errorf("hooks.%s is not a list", name)
		}
	}
	for _, path := range [][]string{nil, {"hooks"}} {
		keys := map[string]bool{}
		for _, m := range d.members(path) {
			if keys[m.key] {
				return nil, fmt.Errorf("it has the key %q twice", m.key)
			}
			keys[m.key] = true
		}
	}
	return d, nil
}

// findOurs returns the path of our hook under one of the agent's names, if a test takes its event; or nil.
func (d *document) findOurs(name string, takes func(event string) bool) []string {
	for i, entry := range d.get("hooks", name).Array() {
		if hooks := entry.Get("hooks"); hooks.IsArray() {
			for j, hook := range hooks.Array() {
				if event, isOurs := eventOfOurs(hook.Get("command").Str); isOurs && takes(event) {
					return []string{"hooks", name, strconv.Itoa(i), "hooks", strconv.Itoa(j)}
				}
			}
		}
	}
	return nil
}
