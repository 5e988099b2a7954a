package hook

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/model/agents"
)

const (
	bom   = "\ufeff"
	blank = bom + " \t\r\n"
)

// document edits valid JSON by splicing, so that every other byte stays, and
// what is added looks like what was there.
type document struct {
	text string
	// indent is "" if the file is on one line.
	indent, newline string
}

// span is where one member of an object or array lies, its key included.
type span struct {
	key        string
	start, end int
}

func newDocument(text string) *document {
	d := &document{text: text, indent: "  ", newline: "\n"}
	if strings.Contains(text, "\r\n") {
		d.newline = "\r\n"
	}
	if members := d.members(nil); len(members) > 0 {
		d.indent = d.margin(members[0].start)
	}
	return d
}

// margin returns the indentation of the line that holds an offset.
func (d *document) margin(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// get returns a value, whose Index is its offset in the text.
func (d *document) get(path ...string) gjson.Result {
	body := strings.Trim(d.text, blank)
	value := gjson.Parse(body)
	value.Index = len(d.text) - len(strings.TrimLeft(d.text, blank))
	for _, key := range path {
		value = value.Get(key)
	}
	return value
}

func (d *document) members(path []string) (spans []span) {
	container := d.get(path...)
	if !container.IsObject() && !container.IsArray() {
		return nil
	}
	next := container.Index + 1
	container.ForEach(func(key, value gjson.Result) bool {
		start := len(d.text) - len(strings.TrimLeft(d.text[next:], blank+","))
		next = value.Index + len(value.Raw)
		spans = append(spans, span{key.String(), start, next})
		return true
	})
	return spans
}

func (d *document) splice(start, end int, with string) { d.text = d.text[:start] + with + d.text[end:] }

func (d *document) replace(path []string, raw string) {
	if value := d.get(path...); value.Str != gjson.Parse(raw).Str {
		d.splice(value.Index, value.Index+len(value.Raw), raw)
	}
}

// add appends a compact JSON value to a container, under a key if that is an object.
func (d *document) add(path []string, key, value string) {
	container, members := d.get(path...), d.members(path)
	outer := d.margin(container.Index)
	inner := outer + d.indent
	before := ""
	after := ""
	colon := ":"
	if d.indent != "" {
		if len(members) > 0 && strings.Contains(d.text[container.Index:members[0].start], "\n") {
			inner = d.margin(members[0].start)
		}
		var pretty bytes.Buffer
		_ = json.Indent(&pretty, []byte(value), inner, d.indent)
		value = strings.ReplaceAll(pretty.String(), "\n", d.newline)
		before = d.newline + inner
		after = d.newline + outer
		colon = ": "
	}
	if key != "" {
		value = agents.Quote(key) + colon + value
	}
	if len(members) == 0 {
		d.splice(container.Index+1, container.Index+len(container.Raw)-1, before+value+after)
	} else {
		end := members[len(members)-1].end
		d.splice(end, end, ","+before+value)
	}
}

// remove takes out a member, with the comma and space that came with it.
func (d *document) remove(path []string) {
	parent := path[:len(path)-1]
	container, members := d.get(parent...), d.members(parent)
	switch i := slices.IndexFunc(members, func(m span) bool { return m.key == path[len(parent)] }); {
	case len(members) == 1:
		d.splice(container.Index+1, container.Index+len(container.Raw)-1, "")
	case i == 0:
		d.splice(members[0].start, members[1].start, "")
	default:
		d.splice(members[i-1].end, members[i].end, "")
	}
}
