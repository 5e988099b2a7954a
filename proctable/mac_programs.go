package proctable

import "strings"

// IsSystemProgram reports whether macOS would withhold the environment of a program, as it does of Apple's own.
func IsSystemProgram(exe string) bool {
	return hasPrefix(exe, "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/libexec/", "/System/")
}

// IsLaunchdJob reports whether a program is one that launchd starts by itself, so that having pid 1 for a parent makes it no orphan.
func IsLaunchdJob(exe string) bool {
	isBundled := strings.Contains(exe, "/Contents/MacOS/") && !strings.Contains(exe, "/Python.app/")
	return isBundled || hasPrefix(exe, "/System/", "/usr/libexec/", "/usr/sbin/", "/Library/Apple/")
}

func hasPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
