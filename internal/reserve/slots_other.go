//go:build !linux

package reserve

// countSlots finds plenty: only Linux counts threads against the limit on processes.
func countSlots() int { return plenty }
