package cli

import (
	"runtime/debug"
	"strings"
)

// release is the version of this source. A release build sets it from the tag.
var release = "0.1.0"

// version is the release, and the commit if the build recorded one.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return release
	}
	commit := ""
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			commit = setting.Value[:min(len(setting.Value), 12)] + commit
		} else if setting.Key == "vcs.modified" && setting.Value == "true" {
			commit += ", modified"
		}
	}
	if commit == "" || strings.HasPrefix(commit, ",") {
		return release
	}
	return release + " (" + commit + ")"
}
