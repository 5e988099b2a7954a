// Package columns is the one table of the columns that a row can have after its name, its agent's status and its work.
package columns

import (
	"cmp"
	"fmt"
	"slices"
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
	// OfProcess means that it tells of one process, and is no sum over those of a row.
	OfProcess bool
	Cell      func(Row) (string, view.Tone)
	// Compare sorts by it, the smallest first. LargestFirst means that people look for the other end.
	Compare      func(a, b Row) int
	LargestFirst bool
}

// Row is what a cell is made of. Its Process is nil if it stands for several.
type Row struct {
	*view.Process
	Use *filter.Use
	Now time.Time
}

// Usual names those that are shown unless the config says otherwise.
var Usual = []string{"pid", "age", "cpu", "mem"}

// All is in the order in which they are dropped from a narrow screen.
var All = []Column{
	{
		Name: "age", Title: "AGE", Help: "how long ago it started", Width: 7, OfProcess: true, Cell: age,
		Compare: func(a, b Row) int { return b.Started.Compare(a.Started.Time) }, LargestFirst: true,
	},
	{
		Name: "threads", Title: "THR", Help: "how many threads it has", Width: 5,
		Cell:    faint(func(r Row) string { return strconv.Itoa(int(r.Use.Threads)) }),
		Compare: by(func(r Row) int32 { return r.Use.Threads }), LargestFirst: true,
	},
	{
		Name: "state", Title: "S NI", Help: "its state as ps shows it, and its niceness", Width: 6, OfProcess: true,
		Cell:    faint(func(r Row) string { return fmt.Sprintf("%s%3d", r.State, r.Nice) }),
		Compare: func(a, b Row) int { return cmp.Or(cmp.Compare(a.State, b.State), cmp.Compare(a.Nice, b.Nice)) },
	},
	{
		Name: "swap", Title: "SWAP", Help: "how much of it is swapped out", Width: 6,
		Cell:    faint(func(r Row) string { return text.Size(r.Use.Swap) }),
		Compare: by(func(r Row) int64 { return r.Use.Swap }), LargestFirst: true,
	},
	{
		Name: "io", Title: "IO/s", Help: "what it reads and writes in a second", Width: 6,
		Cell:    faint(func(r Row) string { return text.Size(r.Use.IO) }),
		Compare: by(func(r Row) int64 { return r.Use.IO }), LargestFirst: true,
	},
	{
		Name: "time", Title: "TIME", Help: "the CPU time that it has used", Width: 7,
		Cell:    faint(func(r Row) string { return text.Age(time.Duration(r.Use.Time * float64(time.Second))) }),
		Compare: by(func(r Row) float64 { return r.Use.Time }), LargestFirst: true,
	},
	{
		Name: "user", Title: "USER", Help: "whose it is", Width: 9, OfProcess: true,
		Cell:    faint(func(r Row) string { return r.User }),
		Compare: by(func(r Row) string { return r.User }),
	},
	{
		Name: "pid", Title: "PID", Help: "its pid", Width: 6, OfProcess: true,
		Cell:    faint(func(r Row) string { return r.ShownPID() }),
		Compare: by(func(r Row) int { return r.PID }),
	},
	{
		Name: "cpu", Title: "CPU%", Help: "its share of one core", Width: 6, Cell: load,
		Compare: by(func(r Row) float32 { return r.Use.Load }), LargestFirst: true,
	},
	{
		Name: "mem", Title: "MEM", Help: "what stopping it would free", Width: 6, Cell: memory,
		Compare: by(func(r Row) int64 { return r.Use.Memory }), LargestFirst: true,
	},
}

// Names returns what the config calls each.
func Names() (names []string) {
	for _, c := range All {
		names = append(names, c.Name)
	}
	return names
}

// Named returns the columns that have some names, in that order. That of pids has room for the highest.
func Named(names []string, highestPID int) (named []Column) {
	for _, name := range names {
		if i := slices.IndexFunc(All, func(c Column) bool { return c.Name == name }); i >= 0 {
			c := All[i]
			if name == "pid" {
				c.Width = max(c.Width, 1+len(strconv.Itoa(highestPID)))
			}
			named = append(named, c)
		}
	}
	return named
}

// Width is the room that some columns take.
func Width(some []Column) (width int) {
	for _, c := range some {
		width += c.Width
	}
	return width
}

// Fit drops columns until the rest fit a width. It keeps memory, and the one with a given name.
func Fit(some []Column, width int, kept string) []Column {
	for _, dropped := range All[:len(All)-1] {
		if Width(some) > width && dropped.Name != kept {
			some = slices.DeleteFunc(some, func(c Column) bool { return c.Name == dropped.Name })
		}
	}
	return some
}

func by[T cmp.Ordered](value func(Row) T) func(a, b Row) int {
	return func(a, b Row) int { return cmp.Compare(value(a), value(b)) }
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
	return text.Percent(r.Use.Load), view.Loaded
}

func memory(r Row) (string, view.Tone) { return r.Use.Size(), view.Plain }
