// Package tag writes an agent's identity into the soft RLIMIT_LOCKS of its
// processes, from where every descendant inherits it.
//
// Its one rule: a tag never stays on any process but the one that was meant, and
// a limit that somebody has set is left alone.
package tag

import (
	"errors"
	"math"
	"os"

	"github.com/agtree/agtree/proctable"
)

// ErrLimited means that somebody has set the limit for its own sake.
var ErrLimited = errors.New("RLIMIT_LOCKS has been set, and is left alone")

const unlimited = math.MaxUint64

type limit struct{ soft, hard uint64 }

// kernel is how a limit and an identity are reached, by pid alone.
type kernel struct {
	// swap returns a limit, and replaces it if given another.
	swap   func(pid int, with *limit) (limit, error)
	holder func(pid int) proctable.ID
}

var system = kernel{swap: swap, holder: func(pid int) proctable.ID {
	p, _ := proctable.Read(pid)
	return p.ID
}}

// Write tags a process with an agent's identity.
func Write(process, agent proctable.ID) error { return system.write(process, agent) }

func (k kernel) write(process, agent proctable.ID) error {
	value, fits := proctable.EncodeTag(agent)
	if !fits || process.PID <= 1 {
		return proctable.ErrUnsupported
	}
	was, err := k.swap(process.PID, nil)
	switch {
	case err != nil:
		return err
	case k.holder(process.PID) != process:
		return proctable.ErrGone
	case was.soft == value:
		return nil
	case was.hard != unlimited || (was.soft != unlimited && proctable.DecodeTag(was.soft) == proctable.ID{}):
		return ErrLimited
	}
	tagged := limit{value, unlimited}
	if was, err = k.swap(process.PID, &tagged); err != nil {
		return err
	}
	holder := k.holder(process.PID)
	switch now, _ := k.swap(process.PID, nil); {
	case holder == process && now != tagged:
		return proctable.ErrUnsupported // a 32-bit kernel has no room for it
	case holder == process:
		return nil
	case now == tagged:
		_, _ = k.swap(process.PID, &was)
	}
	return proctable.ErrGone
}

// Self tags the calling process with its own identity.
func Self() error {
	id := system.holder(os.Getpid())
	return Write(id, id)
}
