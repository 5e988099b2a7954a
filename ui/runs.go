package ui

import (
	"fmt"
	"strings"

	"github.com/agtree/agtree/view"
)

const (
	minRun       = 5
	minZombieRun = 2
	// servicesShape is that of every service that has no work below it, whatever its command.
	servicesShape = "services"
)

// likeness is what siblings must share to fold into one row. Their state is
// part of it, so that a run never hides a live process, or a spared one.
type likeness struct {
	shape, host                       string
	mark                              view.Mark
	spared, suspect, detached, paused bool
	owner                             owner
}

// foldRuns replaces like siblings with one ×N row, where the first of them stood.
func (b *rowMaker) foldRuns(parent *row) []*row {
	if len(parent.below) < minZombieRun && b.cursor.name == "" {
		return parent.below
	}
	runs := map[likeness]*row{}
	runOf := make([]*row, len(parent.below))
	var previous likeness
	for i, r := range parent.below {
		n := r.process
		// The holder of a port is what people look for, so it keeps its own row.
		if r.kind != processRow || r.context || n.Container != nil || (len(n.Ports) > 0 && n.Mark != view.MarkService) || (n.Mark == view.MarkService && r.total.Live > 0) {
			continue
		}
		like := likeness{b.shapes.of(n), n.Host, n.Mark, n.Spared, n.Suspect(), n.Detached, n.Paused, r.owner}
		if n.Mark == view.MarkService && parent.kind != processRow && b.matched == nil {
			like.shape = servicesShape
		}
		if i > 0 && runOf[i-1] != nil && like == previous {
			runOf[i] = runOf[i-1]
		} else if runOf[i] = runs[like]; runOf[i] == nil {
			runOf[i] = &row{kind: runRow, key: like.key(parent.key), process: n, owner: r.owner, label: like.shape}
			runs[like] = runOf[i]
		}
		runOf[i].below, previous = append(runOf[i].below, r), like
		runOf[i].total.Add(r.total)
	}

	rows := parent.below[:0]
	for i, r := range parent.below {
		switch run := runOf[i]; {
		case run == nil || !b.worthFolding(run):
			rows = append(rows, r)
		case run.process == r.process:
			sortRows(run.below, b.order)
			rows = append(rows, run)
		}
	}
	return rows
}

// worthFolding keeps a run that is selected, however short it has become.
func (b *rowMaker) worthFolding(run *row) bool {
	size := len(run.below)
	return size >= minRun || (size >= minZombieRun && (run.process.Zombie() || run.isServices())) || run.key == b.cursor
}

func (r *row) isServices() bool {
	return r.kind == runRow && r.label == servicesShape && r.process.Mark == view.MarkService
}

func (l likeness) key(parent rowKey) rowKey {
	name := []string{parent.name, l.host, l.shape, string(l.mark), fmt.Sprint(l.spared, l.suspect, l.detached, l.paused)}
	if g := l.owner.group; g != nil {
		name = append(name, g.Key)
	}
	return rowKey{parent.id, strings.Join(name, "\x00")}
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
