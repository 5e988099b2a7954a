package service

import (
	"encoding/xml"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
)

const label = "agtree.watch"

func launchd(home string) *Manager {
	path, log := filepath.Join(home, "Library", "LaunchAgents", label+".plist"), filepath.Join(home, "Library", "Logs", "agtree.log")
	domain := "gui/" + strconv.Itoa(os.Getuid())
	unload := []string{"launchctl", "bootout", domain + "/" + label}
	return &Manager{
		Path:  path,
		Logs:  "tail " + text.ShellWord(log),
		text:  func(argv []string, env map[string]string) string { return plistText(argv, env, log) },
		parse: parsePlist,
		ping:  []string{"launchctl", "print", domain},
		reset: unload,
		start: [][]string{{"launchctl", "bootstrap", domain, path}},
		stop:  [][]string{unload},
		// print succeeds for any job that is loaded.
		check: []string{"launchctl", "print", domain + "/" + label}, running: "\n\tstate = running\n",
		// bootout returns while the old job is still exiting, which launchd allows 20 s. Until then bootstrap fails.
		settleTime: 25 * time.Second,
	}
}

func parsePlist(text []byte) []string {
	var plist struct {
		Argv []string `xml:"dict>array>string"`
	}
	_ = xml.Unmarshal(text, &plist) // a file that is broken has no command
	return plist.Argv
}

func plistText(argv []string, env map[string]string, log string) string {
	element := func(name, value string) string {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(value))
		return "<" + name + ">" + escaped.String() + "</" + name + ">"
	}
	var words, variables string
	for _, word := range argv {
		words += "\t\t" + element("string", word) + "\n"
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		variables += "\t\t" + element("key", name) + element("string", env[name]) + "\n"
	}
	return xml.Header + `<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ` + signature + `. -->
<plist version="1.0">
<dict>
	<key>Label</key><string>` + label + `</string>
	<key>ProgramArguments</key>
	<array>
` + words + `	</array>
	<key>EnvironmentVariables</key>
	<dict>
` + variables + `	</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><true/>
	<key>StandardErrorPath</key>` + element("string", log) + `
</dict>
</plist>
`
}
