package agents

import (
	"fmt"
	"strings"

	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/view"
)

// The fewest like siblings that fold into one row.
const minRun, minZombieRun = 5, 2

// likeness is what siblings must share to fold into one row. Their state is
// part of it, so that a run never hides a live process, or a spared one.
type likeness struct {
	shape, host                       string
	mark                              view.Mark
	spared, suspect, detached, paused bool
	owner                             rows.Owner
}

// foldRuns replaces like siblings with one ×N row, where the first of them stood.
func (b *treeMaker) foldRuns(parent *rows.Row) []*rows.Row {
	if len(parent.Below) < minZombieRun && b.list.Cursor.Name == "" {
		return parent.Below
	}
	runOf := b.findRuns(parent)
	folded := parent.Below[:0]
	for i, r := range parent.Below {
		switch run := runOf[i]; {
		case run == nil || !b.isWorthFolding(run):
			folded = append(folded, r)
		case run.Process == r.Process:
			b.sorter.Sort(run.Below)
			folded = append(folded, run)
		}
	}
	return folded
}

// findRuns returns the run of each of a row's children, or nil for one that keeps a row of its own.
func (b *treeMaker) findRuns(parent *rows.Row) []*rows.Row {
	runs := map[likeness]*rows.Row{}
	runOf := make([]*rows.Row, len(parent.Below))
	var latest likeness
	var run *rows.Row
	for i, r := range parent.Below {
		if !mayJoinRun(r) {
			continue
		}
		if like := b.likenessOf(r, parent); run == nil || like != latest { // which spares hundreds of siblings a lookup each
			if runs[like] == nil {
				runs[like] = &rows.Row{Kind: rows.Run, Key: like.key(parent.Key), Process: r.Process, Owner: r.Owner, Label: like.shape}
			}
			run, latest = runs[like], like
		}
		run.Below = append(run.Below, r)
		run.Total.Add(r.Total)
		runOf[i] = run
	}
	return runOf
}

func mayJoinRun(r *rows.Row) bool {
	if r.Kind != rows.Process || r.IsContext || r.Process.Container != nil {
		return false
	}
	if r.Process.Mark == view.MarkService {
		return r.Total.Live == 0
	}
	return len(r.Process.Ports) == 0 // the holder of a port is what people look for
}

func (b *treeMaker) likenessOf(r, parent *rows.Row) likeness {
	p := r.Process
	like := likeness{b.shapes.of(p), p.Host, p.Mark, p.Spared, p.Suspect(), p.Detached, p.Paused, r.Owner}
	if p.Mark == view.MarkService && parent.Kind != rows.Process && b.matched == nil {
		like.shape = rows.ServicesLabel
	}
	return like
}

// isWorthFolding keeps a run that is selected, however short it has become.
func (b *treeMaker) isWorthFolding(run *rows.Row) bool {
	least := minRun
	if run.Process.Zombie() || run.IsServices() {
		least = minZombieRun
	}
	return len(run.Below) >= least || run.Key == b.list.Cursor
}

func (l likeness) key(parent rows.Key) rows.Key {
	name := []string{parent.Name, l.host, l.shape, string(l.mark), fmt.Sprint(l.spared, l.suspect, l.detached, l.paused)}
	if g := l.owner.Gone; g != nil {
		name = append(name, g.Key)
	}
	return rows.Key{ID: parent.ID, Name: strings.Join(name, "\x00")}
}

// shapes gives commands with their numbers blanked, so that "worker 1" is like
// "worker 2". It remembers the latest, which siblings often share.
type shapes struct{ command, shape string }

func (s *shapes) of(p *view.Process) string {
	command := p.Command
	if p.Zombie() {
		command = p.Name
	}
	if command != s.command {
		s.command, s.shape = command, blankNumbers(command)
	}
	return s.shape
}

func blankNumbers(command string) string {
	if !strings.ContainsAny(command, "0123456789") {
		return command
	}
	blanked := make([]byte, 0, len(command))
	for i := range len(command) {
		if c := command[i]; c < '0' || c > '9' {
			blanked = append(blanked, c)
		} else if i == 0 || command[i-1] < '0' || command[i-1] > '9' {
			blanked = append(blanked, '#')
		}
	}
	return string(blanked)
}
