//go:build !linux

package codex

import "net"

// peerPID is nobody's here: a console is known by its port, and only Linux shows those.
func peerPID(*net.UnixConn) int { return 0 }
