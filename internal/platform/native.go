//go:build !macfacts

package platform

// PlaysMac is set only by the build tag macfacts.
const PlaysMac = false
