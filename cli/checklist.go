package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// checklist is what `agtree clean` shows: an entry for each job that has a problem.
type checklist []*checkEntry

type checkEntry struct {
	// key names its processes, from one list to the next.
	key string
	// problems are all of the same processes, the largest first.
	problems []*view.Problem
	isTicked bool
}

func (e *checkEntry) isSafe() bool {
	return slices.ContainsFunc(e.problems, func(p *view.Problem) bool { return p.Safe })
}

// newChecklist ticks the safe ones.
func newChecklist(problems []*view.Problem) (list checklist) {
	byTargets := map[string]*checkEntry{}
	for _, p := range problems {
		key := p.Host + " " + strings.Join(p.Targets(), " ")
		if byTargets[key] == nil {
			byTargets[key] = &checkEntry{key: key}
			list = append(list, byTargets[key])
		}
		entry := byTargets[key]
		entry.problems = append(entry.problems, p)
		entry.isTicked = entry.isSafe()
	}
	return list
}

func (list checklist) ticked() checklist {
	return slices.DeleteFunc(slices.Clone(list), func(e *checkEntry) bool { return !e.isTicked })
}

// lines has one for each problem. The first of a job has its number, its tick and its size.
func (list checklist) lines() (lines []string) {
	digits := len(strconv.Itoa(len(list)))
	for i, entry := range list {
		box, first := "[ ]", entry.problems[0]
		if entry.isTicked {
			box = "[x]"
		}
		margin := fmt.Sprintf("%*d %s %6s  ", digits, i+1, box, view.Size(first.Memory, first.MemEstimated))
		for _, p := range entry.problems {
			lines = append(lines, text.Clean(margin+text.Join(": ", p.Host, p.Summary)))
			margin = strings.Repeat(" ", len(margin))
		}
	}
	return lines
}

// toggle takes numbers and ranges, such as "1, 3-5". It changes nothing unless it understands them all.
func (list checklist) toggle(written string) error {
	chosen := map[*checkEntry]bool{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(written, ",", " ")) {
		from, to, isRange := strings.Cut(word, "-")
		if !isRange {
			to = from
		}
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		if first < 1 || last < first || last > len(list) {
			return fmt.Errorf("%q is no number or range from 1 to %d", word, len(list))
		}
		for _, entry := range list[first-1 : last] {
			chosen[entry] = true
		}
	}
	for entry := range chosen {
		entry.isTicked = !entry.isTicked
	}
	return nil
}
