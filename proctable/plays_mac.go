//go:build macfacts

package proctable

// PlaysMac means no pidfd, subreaper or tag, and no environment of a system program.
const PlaysMac = true
