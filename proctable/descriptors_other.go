//go:build !linux

package proctable

import "iter"

// Ports needs a view of other processes' descriptors, which only Linux gives.
func (r *Reader) Ports(iter.Seq[*Process]) (map[ID][]int, error) { return nil, ErrUnsupported }

// OpenFiles finds nothing, for the same reason as Ports.
func OpenFiles(int) []string { return nil }

// ThreadOwner returns 0: only Linux numbers threads and processes alike.
func ThreadOwner(int) int { return 0 }
