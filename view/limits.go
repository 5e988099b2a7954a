package view

import (
	"strconv"

	"github.com/agtree/agtree/internal/text"
)

// Ceilings are what the kernel holds an agent's tree to. Zero is none, or in a Control no change.
type Ceilings struct {
	Memory int64 `json:"mem_bytes,omitempty"`
	// CPU is in percent of one core.
	CPU   int `json:"cpu_percent,omitempty"`
	Tasks int `json:"tasks,omitempty"`
}

// Describe says them in a few words, such as "4.0G, 200% CPU".
func (c Ceilings) Describe() (words string) {
	if c.Memory > 0 {
		words = text.Size(c.Memory)
	}
	if c.CPU > 0 {
		words = text.Join(", ", words, strconv.Itoa(c.CPU)+"% CPU")
	}
	if c.Tasks > 0 {
		words = text.Join(", ", words, text.Count(c.Tasks, "task"))
	}
	return words
}

// Limits are the ceilings of a limited agent, and how often the kernel has enforced them.
type Limits struct {
	Ceilings
	// OOMKills counts the processes that were killed for want of memory, and TasksRefused the forks that failed.
	OOMKills     int `json:"oom_kills"`
	TasksRefused int `json:"tasks_refused"`
}

// Enforced says what the kernel has done, or "".
func (l *Limits) Enforced() (words string) {
	if l != nil && l.OOMKills > 0 {
		words = l.killed()
	}
	if l != nil && l.TasksRefused > 0 {
		words = text.Join(", ", words, l.refused())
	}
	return words
}

func (l *Limits) killed() string { return text.Count(l.OOMKills, "process") + " killed for memory" }

func (l *Limits) refused() string { return text.Count(l.TasksRefused, "fork") + " refused" }

// Summary says the ceilings and what they have done, or "".
func (l *Limits) Summary() string {
	if l == nil || l.Describe() == "" {
		return l.Enforced()
	}
	return text.Join("; ", "limit "+l.Describe(), l.Enforced())
}
