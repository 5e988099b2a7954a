package metrics

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

const contentType = "text/plain; version=0.0.4; charset=utf-8"

// page is Prometheus's text format. Its own library would add a millisecond to the start of every command and hook.
type page struct {
	bytes.Buffer
	// name is that of the family being written, and head its comments until it has a sample.
	name, head string
}

// family begins a gauge or, if its name ends in _total, a counter.
func (p *page) family(name, help string) *page {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	p.name = "agtree_" + name
	p.head = fmt.Sprintf("# HELP %s %s\n# TYPE %[1]s %[3]s\n", p.name, help, kind)
	return p
}

// sample takes the name of each label, and then its value.
func (p *page) sample(value float64, labels ...string) {
	var pairs []string
	for i := 0; i < len(labels); i += 2 {
		pairs = append(pairs, labels[i]+`="`+strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(labels[i+1])+`"`)
	}
	p.WriteString(p.head + p.name)
	if len(pairs) > 0 {
		p.WriteString("{" + strings.Join(pairs, ",") + "}")
	}
	p.WriteString(" " + strconv.FormatFloat(value, 'g', -1, 64) + "\n")
	p.head = ""
}
