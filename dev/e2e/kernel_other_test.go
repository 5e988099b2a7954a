//go:build !linux

package e2e

import (
	"syscall"

	"github.com/agtree/agtree/dev/stage"
)

func holdAtExit(s *stage.Stage, _ int) { s.Skipf("only Linux can stage this") }

func asPID1() *syscall.SysProcAttr { return nil }
