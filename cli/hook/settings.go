package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/model/agents"
)

// addEntries puts our hooks into settings of the shape
// {"hooks": {"EVENT": [{"hooks": [{"type": "command", "command": "…"}]}]}}.
func addEntries(text string, events map[string]string, program string) (string, error) {
	if strings.Trim(text, blank) == "" {
		text = "{}\n"
	}
	d, err := parseSettings(text, events)
	if err != nil {
		return "", err
	}
	for _, event := range agents.Events {
		name, want := events[event], agents.Quote(agents.HookCommand(program, event))
		entry := `{"hooks":[{"type":"command","command":` + want + `}]}`
		switch at := d.findOurs(name); {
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
	for _, name := range events {
		for at := d.findOurs(name); at != nil; at = d.findOurs(name) {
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

// findOurs returns the path of our hook for an event, or nil.
func (d *document) findOurs(event string) []string {
	for i, entry := range d.get("hooks", event).Array() {
		if hooks := entry.Get("hooks"); hooks.IsArray() {
			for j, hook := range hooks.Array() {
				if command := hook.Get("command"); command.Type == gjson.String && ours(command.Str) {
					return []string{"hooks", event, strconv.Itoa(i), "hooks", strconv.Itoa(j)}
				}
			}
		}
	}
	return nil
}
