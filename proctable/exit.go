package proctable

import (
	"syscall"
	"time"
)

// Exit is when and how a process has ended.
type Exit struct {
	At time.Time
	// Status is nil where the system does not tell it.
	Status *syscall.WaitStatus
}
