package cmdline

import (
	"path"
	"slices"
	"strings"
)

// HasCommand reports whether the first arguments, after any script, fit the words of some pattern.
func HasCommand(argv, patterns []string) bool {
	if len(patterns) == 0 || len(argv) == 0 {
		return false
	}
	args := argv[1+ScriptIndex(argv):]
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		wanted := strings.Fields(pattern)
		return len(args) >= len(wanted) && slices.EqualFunc(wanted, args[:len(wanted)], argMatches)
	})
}

// argMatches lets a wildcard cross slashes, since an argument is not a path.
func argMatches(glob, arg string) bool {
	if glob != "" && arg != "" && glob[0] != arg[0] && !strings.ContainsRune(`*?[\`, rune(glob[0])) {
		return false // as for most arguments, and far sooner
	}
	ok, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(arg, "/", "\x00"))
	return ok
}

// HasArg reports whether any argument fits some pattern.
func HasArg(argv, patterns []string) bool {
	for _, arg := range argv[min(1, len(argv)):] {
		for _, glob := range patterns {
			if argMatches(glob, arg) {
				return true
			}
		}
	}
	return false
}

// Base returns what follows the last slash, if anything does.
func Base(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }
