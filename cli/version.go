package cli

import (
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// release is the version of this source. A release build sets it from the tag.
var release = "0.3.0"

// versionFlag stands in for Cobra's, whose wording only a template can change. Any use of
// its templates makes the linker keep every method, which adds 4 MB to the binary.
func versionFlag(root *cobra.Command) {
	asked, run := root.Flags().BoolP("version", "v", false, "print agtree's version"), root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if !*asked {
			return run(cmd, args)
		}
		_, err := fmt.Println("agtree", version())
		return err
	}
}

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
