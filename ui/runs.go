package ui

import (
	"strconv"
	"strings"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

const (
	minRun       = 5
	minZombieRun = 2
)

// likeness is what siblings must share to fold into one row. Their state is
// part of it, so that a run never hides a live process, or a spared one.
type likeness struct {
	shape                     string
	mark                      model.Mark
	spared, suspect, detached bool
	origin                    *model.Agent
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
		// The holder of a port is what people look for, so it keeps its own row.
		if r.kind != processRow || r.context || b.ports[r.node.ID] != nil {
			continue
		}
		n := r.node
		like := likeness{b.shapes.of(n), n.Mark, n.Spared != nil, n.Suspect(), n.Detached, n.Agent}
		if i > 0 && runOf[i-1] != nil && like == previous {
			runOf[i] = runOf[i-1]
		} else if runOf[i] = runs[like]; runOf[i] == nil {
			runOf[i] = &row{kind: runRow, key: like.key(parent.key), node: n, agent: n.Agent, label: like.shape}
			runs[like] = runOf[i]
		}
		runOf[i].below, previous = append(runOf[i].below, r), like
		runOf[i].total.add(r.total)
	}

	rows := parent.below[:0]
	for i, r := range parent.below {
		switch run := runOf[i]; {
		case run == nil || !b.worthFolding(run):
			rows = append(rows, r)
		case run.node == r.node:
			b.order.sort(run.below)
			rows = append(rows, run)
		}
	}
	return rows
}

// worthFolding keeps a run that is selected, however short it has become.
func (b *rowMaker) worthFolding(run *row) bool {
	size := len(run.below)
	return size >= minRun || size >= minZombieRun && run.node.Zombie() || run.key == b.cursor
}

func (l likeness) key(parent rowKey) rowKey {
	name := []string{parent.name, l.shape, l.mark.String(), strconv.FormatBool(l.spared), strconv.FormatBool(l.suspect), strconv.FormatBool(l.detached)}
	if l.origin != nil {
		name = append(append(name, l.origin.Kind), l.origin.Aliases()...)
	}
	return rowKey{parent.id, strings.Join(name, "\x00")}
}

// shapes caches commands with their numbers blanked, so that "worker 1" is like "worker 2".
type shapes struct{ current, previous map[*proctable.Details]string }

// age drops what the last two refreshes did not ask for, once enough has piled up.
func (s *shapes) age(processes int) {
	if s.current == nil || len(s.current) > 2*processes {
		s.previous, s.current = s.current, map[*proctable.Details]string{}
	} else {
		s.previous = nil
	}
}

func (s *shapes) of(n *model.Node) string {
	if n.Zombie() || len(n.Argv) == 0 {
		return blankNumbers(n.Name)
	}
	shape, known := s.current[n.Details]
	if !known {
		if shape, known = s.previous[n.Details]; !known {
			shape = blankNumbers(n.Command())
		}
		s.current[n.Details] = shape
	}
	return shape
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
