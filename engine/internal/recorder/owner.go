package recorder

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/engine/store/history"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

const largestKept, longestName = 3, 64

// sourcesApart is how far apart an agent's own files and its hook can put one prompt.
const sourcesApart = 30 * time.Second

// owner is one agent with those that nest in it, or the leftovers of one that has gone.
type owner struct {
	recorder *Recorder
	// about has the fields that name it, as of the listing at the time seen.
	about history.Record
	seen  time.Time
	// open is nil until there is something to record. isNew means that it has had no record yet.
	open  *history.Record
	isNew bool

	// agent is zero for leftovers.
	agent view.ID
	exit  *proctable.ExitWatch
	// prompts has the latest of each thread.
	prompts map[string]prompt
	spells  map[spellKey]*spell
	// jobsInPeriod counts those that have had their first event.
	jobsInPeriod int
}

func (o *owner) isPresent() bool { return o.seen.Equal(o.recorder.now) }

func (o *owner) hasNews() bool { return o.open != nil && len(o.open.Events) > 0 }

func (o *owner) record() *history.Record {
	r := o.recorder
	if o.open == nil {
		o.open = new(o.about)
		o.open.From = r.now.Add(-r.elapsed).Unix()
	}
	o.open.To, o.open.Branch = r.now.Unix(), o.about.Branch
	return o.open
}

func (o *owner) closeRecord(records []history.Record) []history.Record {
	if o.open != nil {
		records = append(records, *o.open)
	}
	o.open, o.isNew = nil, false
	return records
}

func (o *owner) add(event view.HistoryEvent) {
	record := o.record()
	record.Events = append(record.Events, &event)
}

// seeUse counts in a job that has come and gone since the last listing, since its CPU is in the load of whoever has reaped it.
func (o *owner) seeUse(processes []*view.Process) {
	record, use := o.record(), filter.UseOf(processes...)
	record.CPU += use.Load * float32(o.recorder.loadTime.Seconds())
	if record.PeakAt == 0 || use.Memory > record.Peak {
		record.Peak, record.PeakAt = use.Memory, record.To
		record.Largest = largest(processes)
	}
}

// prompt is the start of a turn, and whether the agent has been idle since.
type prompt struct {
	view.Turn
	hasEnded bool
}

// seeTurn adds a new prompt to the story of whoever shows that thread.
func (o *owner) seeTurn(thread string, turn view.Turn, saying view.Saying, teller *owner) {
	if turn.Source != view.SourceStatus && turn.Source != view.SourceHook {
		return
	}
	last := o.prompts[thread]
	later := turn.Start.Sub(last.Start.Time)
	isSameByOtherSource := turn.Source != last.Source && !last.hasEnded && later < sourcesApart
	if later > history.Jitter && !isSameByOtherSource {
		teller.add(view.HistoryEvent{Time: turn.Start, Kind: view.HistoryPrompt})
		last.hasEnded = false
	}
	o.prompts[thread] = prompt{turn, last.hasEnded || saying.Status == view.Idle}
}

// end is for an owner that the latest listing lacks.
func (o *owner) end() {
	r := o.recorder
	if o.agent == (view.ID{}) {
		return
	}
	exit, hasExited := r.Exits.finish(o.exit)
	if !hasExited && (o.exit != nil || r.running()[o.agent]) {
		return // it is only no longer an agent by itself
	}
	ended := view.HistoryEvent{Time: view.At(cmp.Or(exit.At, r.now)), Kind: view.HistoryEnded}
	setStatus(&ended, exit)
	r.Exits.explain(&ended)
	o.add(ended)
}

// abandon records what still lasts, as far as it has been seen.
func (o *owner) abandon() {
	o.recorder.Exits.finish(o.exit)
	for _, s := range o.spells {
		o.recorder.Exits.finish(s.exit)
		if s.isWorthTelling() {
			o.write(s)
		}
	}
}

func largest(processes []*view.Process) []view.Share {
	byProgram := map[string]view.Share{}
	for _, p := range processes {
		if !p.Zombie() {
			share := byProgram[p.Program]
			byProgram[p.Program] = view.Share{Program: ShortName(p.Program), Count: share.Count + 1, Memory: share.Memory + p.Memory}
		}
	}
	shares := slices.SortedFunc(maps.Values(byProgram), func(a, b view.Share) int { return cmp.Compare(b.Memory, a.Memory) })
	return shares[:min(len(shares), largestKept)]
}

// ShortName bounds the name of a program, which any process can choose.
func ShortName(program string) string {
	return strings.ToValidUTF8(program[:min(len(program), longestName)], "")
}
