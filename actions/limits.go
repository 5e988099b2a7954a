package actions

import (
	"fmt"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// limitEvery is how often a contained tree is measured, at most.
const limitEvery = 200 * time.Millisecond

// limits returns what fires when a limit is passed. With none set, nothing polls.
func (w *warden) limits() (deadline <-chan time.Time, breach <-chan string) {
	if w.Deadline > 0 {
		deadline = time.After(w.Deadline)
	}
	if w.MaxProcs == 0 && w.MaxMem == 0 {
		return deadline, nil
	}
	causes := make(chan string, 1)
	go func(c Containment, equip Equip) { causes <- c.awaitBreach(equip) }(w.Containment, w.equip)
	return deadline, causes
}

func (c Containment) awaitBreach(equip Equip) string {
	options, err := equip(c.Config, proctable.ID{})
	if err != nil {
		return "its limits cannot be checked: " + err.Error()
	}
	for {
		began := time.Now()
		if f, err := options.Eyes.Look(); err == nil {
			if cause := c.breach(f); cause != "" {
				return cause
			}
		}
		time.Sleep(max(limitEvery, 10*time.Since(began)))
	}
}

// breach measures what the ladder would stop, so a spared daemon cannot trip a limit.
func (c Containment) breach(f *model.Forest) string {
	plan, err := planInside(f, proctable.ID{}, "")
	switch {
	case err != nil:
		return "its limits cannot be checked: " + err.Error()
	case c.MaxProcs > 0 && plan.Running > c.MaxProcs:
		return fmt.Sprintf("it had %s, over --max-procs %d", text.Count(plan.Running, "process"), c.MaxProcs)
	case c.MaxMem > 0 && plan.Memory > c.MaxMem:
		return fmt.Sprintf("it used %s, over --max-mem %s", text.Size(plan.Memory), text.Size(c.MaxMem))
	}
	return ""
}
