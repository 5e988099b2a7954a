package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// explain rewords an error of the TOML decoder for someone who has never seen our Go types.
func explain(text []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		if len(key) == 2 && isTopLevel(key[1]) {
			return fmt.Errorf("line %d: %s must stand above the first line that starts with [; here it is taken for a part of that table", line, key[1])
		}
		setting := strings.Join(key, ".")
		return fmt.Errorf("line %d: there is no setting %q; `agtree config` shows them all", line, setting)
	}
	mistake, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("line 1 or later: %w", err)
	}
	line, _ := mistake.Position()
	reason := strings.TrimPrefix(mistake.Error(), "toml: ")
	if lines := strings.Split(string(text), "\n"); line <= len(lines) {
		reason = cmp.Or(typingMistake(lines[line-1]), reason)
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

// isTopLevel reports whether a key is a setting that belongs in no table.
func isTopLevel(key string) bool {
	return slices.ContainsFunc(reflect.VisibleFields(reflect.TypeFor[file]()), func(f reflect.StructField) bool {
		return f.Tag.Get("toml") == key
	})
}

// lineOf returns the line that sets a key such as "agent.0.kind", or else the
// nearest that opens a table around it.
func lineOf(text []byte, key string) int {
	var parser unstable.Parser
	parser.Reset(text)
	line := 1
	table := ""
	entries := map[string]int{}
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

// typingMistake says in plain words what is wrong with a line that is not TOML, or "".
func typingMistake(line string) string {
	if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
		return "this line is not UTF-8; save the file in that encoding"
	}
	line, _, _ = strings.Cut(line, "#")
	key, value, assigns := strings.Cut(strings.TrimSpace(line), "=")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	truths := map[string]string{"true": "true", "yes": "true", "on": "true", "false": "false", "no": "false", "off": "false"}
	truth := truths[strings.ToLower(value)]
	_, notNumber := strconv.ParseFloat(value, 64)
	switch {
	case strings.Contains(line, "\u00a0"):
		return "this line has a no-break space, as text pasted from a web page can; type a plain one"
	case strings.ContainsAny(line, "“”„‘’«»"):
		return `this line has curly quotes, as some editors make them; type straight ones, like "this"`
	case strings.ContainsFunc(line, func(r rune) bool { return unicode.Is(unicode.Cf, r) }):
		return "this line has an invisible character, as pasted text can; type it again"
	case key != "" && strings.ContainsAny(key[:1], "/;`{"):
		return "this is no setting; a comment starts with #"
	case strings.HasSuffix(value, ";") || (strings.HasSuffix(value, ",") && !strings.ContainsAny(value, "[{")):
		return "a setting ends with its line; take away the " + value[len(value)-1:]
	case strings.Count(value, `"`)%2 == 1 && !strings.Contains(value, "'"):
		return "a quote is not closed"
	case strings.Contains(key+value, "\r"):
		return "its lines end in a bare carriage return; save the file with Unix or Windows line ends"
	case !assigns && strings.Contains(key, ":"):
		return "a setting is written with =, not with a colon"
	case !assigns || value == "":
		return ""
	case value == truth || notNumber == nil || strings.ContainsAny(value[:1], `"'[{`):
		return "" // it starts as a value should
	case truth != "":
		return fmt.Sprintf("write %s = %s; only true and false will do, in lower case", key, truth)
	}
	return fmt.Sprintf("text and durations need quotes; write %s = %q", key, value)
}

// checkSize refuses a table with more settings than any has. The decoder's time grows with the square of those.
func checkSize(text []byte) error {
	const mostInTable, mostInAll = 200, 10_000
	var parser unstable.Parser
	parser.Reset(text)
	for inTable, inAll := 0, 0; parser.NextExpression(); inTable++ {
		expression := parser.Expression()
		if expression.Kind != unstable.KeyValue {
			inTable = 0
		}
		count := countKeys(expression)
		inAll += count
		if inTable > mostInTable || inAll > mostInAll {
			keys := expression.Key()
			keys.Next()
			line := parser.Shape(keys.Node().Raw).Start.Line
			return fmt.Errorf("line %d: there are far more settings up to here than agtree has; check that it is the right file", line)
		}
	}
	return nil
}

func countKeys(n *unstable.Node) (count int) {
	if n.Kind == unstable.Key {
		count++
	}
	for children := n.Children(); children.Next(); {
		count += countKeys(children.Node())
	}
	return count
}
