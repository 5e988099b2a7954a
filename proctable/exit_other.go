//go:build !linux

package proctable

// ExitWatch is unavailable on this system.
type ExitWatch struct{}

// WatchExit returns nil on this system.
func WatchExit(ID) *ExitWatch { return nil }

// Exit learns nothing on this system.
func (*ExitWatch) Exit() (_ Exit, hasExited bool) { return Exit{}, false }

// Close does nothing on this system.
func (*ExitWatch) Close() {}

// OOMKills is always 0 on this system.
func OOMKills() int { return 0 }
