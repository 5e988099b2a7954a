package actions

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

const threadPrefix = "thread:"

// Target names something to stop: a process, a port's holders, or a thread of a shared daemon.
type Target struct {
	id       proctable.ID
	hasStart bool
	port     int
	thread   string
	// file and written are the pid file that the target came from.
	file    string
	written time.Time
}

// Identity returns the target for exactly this process.
func Identity(id proctable.ID) Target { return Target{id: id, hasStart: true} }

// Thread returns the target for the tools of one thread of a shared daemon.
func Thread(id string) Target { return Target{thread: id} }

// ParseTarget reads PID, PID@START, :PORT or thread:ID.
func ParseTarget(text string) (Target, error) {
	text = strings.TrimSpace(text)
	if digits, ok := strings.CutPrefix(text, ":"); ok {
		port, err := strconv.ParseUint(digits, 10, 16)
		if err != nil || port == 0 {
			return Target{}, fmt.Errorf("%q is not a port; ports run from :1 to :65535", text)
		}
		return Target{port: int(port)}, nil
	}
	if id, ok := strings.CutPrefix(text, threadPrefix); ok && id != "" {
		return Thread(id), nil
	}

	digits, ticks, hasStart := strings.Cut(text, "@")
	pid, err := strconv.ParseInt(digits, 10, 64)
	start, startErr := strconv.ParseUint(ticks, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax) || hasStart && startErr != nil:
		return Target{}, fmt.Errorf("%q is not a target; give PID, PID@START or :PORT, as `agtree ls` shows them", text)
	case pid <= 0:
		return Target{}, view.Refuse("%s is not a pid: to the kernel, zero and below mean whole groups of processes", digits)
	case pid > math.MaxInt32:
		return Target{}, view.Refuse("%s is too large for a pid, and would wrap around to another process", digits)
	}
	return Target{id: proctable.ID{PID: int(pid), Start: start}, hasStart: hasStart}, nil
}

// IsPort reports whether the target is a :PORT, which can be resolved only with everyone's ports.
func (t Target) IsPort() bool { return t.port != 0 }

// ParseRequest reads the targets and pid files of a request.
func ParseRequest(written view.Request) (Request, error) {
	r := Request{Leftovers: written.Leftovers, Suspects: written.Suspects, SkipGone: written.SkipGone}
	for i, text := range slices.Concat(written.Targets, written.PIDFiles) {
		parse := ParseTarget
		if i >= len(written.Targets) {
			parse = ReadPIDFile
		}
		t, err := parse(text)
		if err != nil {
			return r, err
		}
		r.Targets = append(r.Targets, t)
	}
	return r, nil
}
