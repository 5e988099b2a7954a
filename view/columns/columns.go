// Package columns is the one table of the columns that a row can have after its name, its agent's status and its work.
package columns

import (
	"fmt"
	"strconv"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// NewFor is how long a new process stands out.
const NewFor = 2500 * time.Millisecond

// Column is one entry of the table.
type Column struct {
	// Name is what the config calls it.
	Name, Title, Help string
	Width             int
	// Order, if set, is the one that sorts by it.
	Order filter.Order
	// OfProcess means that it tells of one process, and is no sum over those of a row.
	OfProcess bool
	Cell      func(Row) (string, view.Tone)
}

// Row is what a cell is made of. Its Process is nil if it stands for several.
type Row struct {
	*view.Process
	Use filter.Use
	Now time.Time
}

// Usual names those that are shown unless the config says otherwise.
var Usual = []string{"pid", "age", "cpu", "mem"}

// All is in the order in which they are dropped from a narrow screen.
var All = []Column{
	{Name: "age", Title: "AGE", Help: "how long ago it started", Width: 7, Order: filter.ByAge, OfProcess: true, Cell: age},
	{
		Name: "threads", Title: "THR", Help: "how many threads it has", Width: 5,
		Cell: faint(func(r Row) string { return strconv.Itoa(int(r.Use.Threads)) }),
	},
	{
		Name: "state", Title: "S NI", Help: "its state as ps shows it, and its niceness", Width: 6, OfProcess: true,
		Cell: faint(func(r Row) string { return fmt.Sprintf("%s%3d", r.State, r.Nice) }),
	},
	{
		Name: "swap", Title: "SWAP", Help: "how much of it is swapped out", Width: 6,
		Cell: faint(func(r Row) string { return text.Size(r.Use.Swap) }),
	},
	{
		Name: "io", Title: "IO/s", Help: "what it reads and writes in a second", Width: 6,
		Cell: faint(func(r Row) string { return text.Size(r.Use.IO) }),
	},
	{
		Name: "time", Title: "TIME", Help: "the CPU time that it has used", Width: 7, Order: filter.ByTime,
		Cell: faint(func(r Row) string { return text.Age(time.Duration(r.Use.Time * float64(time.Second))) }),
	},
	{
		Name: "user", Title: "USER", Help: "whose it is", Width: 9, OfProcess: true,
		Cell: faint(func(r Row) string { return r.User }),
	},
	{
		Name: "pid", Title: "PID", Help: "its pid", Width: 6, OfProcess: true,
		Cell: faint(func(r Row) string { return r.ShownPID() }),
	},
	{Name: "cpu", Title: "CPU%", Help: "its share of one core", Width: 6, Order: filter.ByCPU, Cell: load},
	{Name: "mem", Title: "MEM", Help: "what stopping it would free", Width: 6, Order: filter.ByMemory, Cell: memory},
}

// Names returns what the config calls each.
func Names() (names []string) {
	for _, c := range All {
		names = append(names, c.Name)
	}
	return names
}

func faint(cell func(Row) string) func(Row) (string, view.Tone) {
	return func(r Row) (string, view.Tone) { return cell(r), view.Faint }
}

func age(r Row) (string, view.Tone) {
	age := r.Now.Sub(r.Started.Time)
	if age < NewFor {
		return "new", view.Good
	}
	return text.Age(age), view.Faint
}

func load(r Row) (string, view.Tone) {
	if r.Use.Load < 0.01 {
		return text.Percent(r.Use.Load), view.Faint
	}
	return text.Percent(r.Use.Load), view.Heat(float64(r.Use.Load))
}

func memory(r Row) (string, view.Tone) {
	if r.Use.Memory >= 1<<30 {
		return r.Use.Size(), view.Warn
	}
	return r.Use.Size(), view.Plain
}
