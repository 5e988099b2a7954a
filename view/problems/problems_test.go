package problems

import (
	"strings"
	"testing"
	"time"

	"github.com/agtree/agtree/view"
)

type details struct {
	hasClient bool
	waiting   Waiting
}

func (details) Name() string             { return "job" }
func (details) Owner() string            { return "claude" }
func (d details) HasClient() bool        { return d.hasClient }
func (d details) Waiting() Waiting       { return d.waiting }
func (details) Cause() string            { return "" }
func (details) Describe(p *view.Problem) { p.Memory++ }

func find(j Job) []Found {
	if j.Details == nil {
		j.Details = details{}
	}
	return Find([]Job{j}, DefaultLimits)
}

// These take the default times, which no test of real processes can wait for.
func TestWhereEachKindBegins(t *testing.T) {
	const hour, minute, second = time.Hour, time.Minute, time.Second
	for name, c := range map[string]struct {
		job  Job
		want string
	}{
		"quiet for long":              {Job{Role: EarlierTurn, Age: hour, Quiet: 30 * minute}, "stale"},
		"used a while ago":            {Job{Role: EarlierTurn, Age: hour, Quiet: 29 * minute}, ""},
		"quiet since first seen":      {Job{Role: EarlierTurn, Age: hour, Quiet: second, WasAlwaysQuiet: true}, "stale"},
		"only just seen":              {Job{Role: EarlierTurn, Age: hour, WasAlwaysQuiet: true}, ""},
		"quiet, but young":            {Job{Role: EarlierTurn, Age: 29 * minute, Quiet: 29 * minute, WasAlwaysQuiet: true}, ""},
		"blocked":                     {Job{Quiet: 2 * minute}, "stuck"},
		"blocked, and only just seen": {Job{Age: hour, Quiet: minute, WasAlwaysQuiet: true}, ""},
		"a sleep":                     {Job{Quiet: 29 * minute, Details: details{waiting: OnPurpose}}, ""},
		"a long sleep":                {Job{Quiet: 30 * minute, Details: details{waiting: OnPurpose}}, "stuck"},
		"an idle shell":               {Job{Quiet: hour, Details: details{waiting: ForOrders}}, ""},
		"a suspect":                   {Job{Quiet: hour, IsSuspect: true}, ""},
		"a kept job":                  {Job{Quiet: hour, IsKept: true}, ""},
		"a copy that is in use":       {Job{Role: Service, IsOlderCopy: true, Quiet: minute}, ""},
		"a copy that no longer is":    {Job{Role: Service, IsOlderCopy: true, Quiet: 2 * minute}, "duplicate"},
		"a quarter of the ptys":       {Job{Role: Agent, Hoards: []Hoard{{Of: PTYs, Amount: 128, Most: 511}}}, "hoarding"},
		"fewer ptys":                  {Job{Role: Agent, Hoards: []Hoard{{Of: PTYs, Amount: 127, Most: 511}}}, ""},
		"watches, of no known limit":  {Job{Hoards: []Hoard{{Of: Watches, Amount: 65042}}}, ""},
		"a kept job's output":         {Job{IsKept: true, Hoards: []Hoard{{Of: Output, Amount: 2 << 30}}}, "hoarding"},
	} {
		var kinds []string
		for _, found := range find(c.job) {
			kinds = append(kinds, found.Kind)
		}
		if got := strings.Join(kinds, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatMayBeSafe(t *testing.T) {
	const hour, minute = time.Hour, time.Minute
	for name, c := range map[string]struct {
		job  Job
		want bool
	}{
		"quiet for five minutes":          {Job{Role: Leftover, Seen: hour, Quiet: 5 * minute}, true},
		"a job that was quiet for less":   {Job{Role: Leftover, Seen: 4 * minute, Quiet: 4 * minute}, false},
		"a server with little history":    {Job{Role: Leftover, Seen: minute, Quiet: minute / 2, Listens: true}, true},
		"a server between two requests":   {Job{Role: Leftover, Seen: minute, Quiet: minute / 4, Listens: true}, false},
		"a server whose script goes on":   {Job{Role: Leftover, Seen: minute, Quiet: minute, Listens: true, HasMoreToDo: true}, false},
		"a job whose folder is back":      {Job{Role: EarlierTurn, Quiet: hour, RemovedFolder: "/x", IsFolderBack: true}, false},
		"a server that was used just now": {Job{Role: Leftover, Seen: 6 * minute, Quiet: 4 * minute, Listens: true}, false},
		"a server that is at work":        {Job{Role: Leftover, Seen: minute, Listens: true}, false},
		"a server with a client":          {Job{Role: Leftover, Quiet: minute, Listens: true, Details: details{hasClient: true}}, false},
		"a server that nobody can reach":  {Job{Role: Leftover, ServesNobody: true}, true},
		"an old job in a removed folder":  {Job{Role: EarlierTurn, Quiet: 5 * minute, RemovedFolder: "/x"}, true},
		"a service in a removed folder":   {Job{Role: Service, Quiet: hour, RemovedFolder: "/x"}, false},
		"a stale job":                     {Job{Role: EarlierTurn, Age: hour, Quiet: hour}, false},
	} {
		if found := find(c.job); len(found) != 1 || found[0].MayBeSafe != c.want {
			t.Errorf("%s: got %+v", name, found)
		}
	}
}
