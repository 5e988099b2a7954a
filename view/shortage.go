package view

import (
	"fmt"
	"time"

	"github.com/agtree/agtree/internal/text"
)

// Shortage is memory that is about to run out.
type Shortage struct {
	// Summary names the cause, if there is one, and gives the figures. It holds no argument.
	Summary string `json:"summary"`
	// Host is set in a listing of several.
	Host string `json:"host,omitempty"`
	// Available and Total count swap too. They are the machine's, or those that the limit of Cgroup allows.
	Available int64  `json:"available_bytes"`
	Total     int64  `json:"total_bytes"`
	Cgroup    string `json:"cgroup,omitempty"`
	// Grown is what the cause has gained in GrownMillis, and PerSecond is its present rate.
	Grown       int64 `json:"grown_bytes,omitempty"`
	GrownMillis int64 `json:"grown_in_ms,omitempty"`
	PerSecond   int64 `json:"bytes_per_second,omitempty"`
}

// Growth says how its cause has grown, such as "grew by 650M in 16s, at 40M a second, with 190M of 1.9G left".
func (s *Shortage) Growth() string {
	over := max(time.Duration(s.GrownMillis)*time.Millisecond, time.Second).Round(time.Second)
	return fmt.Sprintf("grew by %s in %s, at %s a second, with %s", text.Size(s.Grown), text.Age(over), text.Size(s.PerSecond), s.Left())
}

// Left says how much is available, such as "190M of 1.9G left".
func (s *Shortage) Left() string {
	left := text.Size(s.Available) + " of " + text.Size(s.Total) + " left"
	if s.Cgroup != "" {
		left += " under a cgroup's limit"
	}
	return left
}
