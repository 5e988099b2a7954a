//go:build !linux

package kernel

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/view"
)

func (system) Open(int) (int, error)               { return -1, errors.ErrUnsupported }
func (system) Signal(int, unix.Signal, bool) error { return errors.ErrUnsupported }
func probeMode() view.Mode                         { return view.ModeKill }
