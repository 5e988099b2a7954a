//go:build !macfacts

package proctable

// PlaysMac is set only by the build tag macfacts, for tests in which Linux gives no more than a Mac does.
const PlaysMac = false
