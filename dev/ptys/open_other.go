//go:build !linux

package ptys

import (
	"os"

	"github.com/creack/pty"
)

// Open returns both ends of a new terminal.
func Open() (master, slave *os.File, err error) { return pty.Open() }
