package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// explain rewords an error of the TOML decoder for someone who has never seen our Go types.
func explain(text []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: there is no setting %q; `agtree config` shows them all", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	mistake, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("line 1 or later: %w", err)
	}
	line, _ := mistake.Position()
	reason := strings.TrimPrefix(mistake.Error(), "toml: ")
	if lines := strings.Split(string(text), "\n"); line <= len(lines) && strings.Contains(lines[line-1], "\u00a0") {
		reason = "this line has a no-break space, as text pasted from a web page can; type a plain one"
	}
	if strings.HasPrefix(reason, "cannot decode") || strings.HasPrefix(reason, "cannot store") {
		reason = "this is the wrong type of value; `agtree config` shows how it is written"
		for suffix, wanted := range map[string]string{
			" bool": "true or false, without quotes", " string": "text in quotes", "[]string": `a list, such as ["name"]`,
		} {
			if strings.HasSuffix(mistake.Error(), suffix) {
				reason = "this value must be " + wanted
			}
		}
	}
	return fmt.Errorf("line %d: %s", line, reason)
}

// lineOf returns the line that sets a key such as "agent.0.kind", or else the
// nearest that opens a table around it.
func lineOf(text []byte, key string) int {
	var parser unstable.Parser
	parser.Reset(text)
	line, table, entries := 1, "", map[string]int{}
	for best := 0; parser.NextExpression(); {
		expression := parser.Expression()
		name, at := "", 0
		for parts := expression.Key(); parts.Next(); {
			name, at = name+string(parts.Node().Data)+".", parser.Shape(parts.Node().Raw).Start.Line
		}
		switch expression.Kind {
		case unstable.ArrayTable:
			table = name + strconv.Itoa(entries[name]) + "."
			entries[name]++
			name = table
		case unstable.Table:
			table = name
		default:
			name = table + name
		}
		if strings.HasPrefix(key+".", name) && len(name) > best {
			line, best = at, len(name)
		}
	}
	return line
}
