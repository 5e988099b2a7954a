package service

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const unit = "agtree.service"

func systemd(home string) *Manager {
	configHome := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(configHome) {
		configHome = filepath.Join(home, ".config")
	}
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	// It is enabled by its path, since the manager may not have this shell's XDG_CONFIG_HOME.
	path := filepath.Join(configHome, "systemd", "user", unit)
	return &Manager{
		Path:  path,
		Logs:  "journalctl --user -u agtree",
		text:  unitText,
		parse: parseUnit,
		ping:  systemctl("show", "--property=Version"),
		reset: systemctl("daemon-reload"),
		start: [][]string{systemctl("enable", path), systemctl("restart", unit)},
		stop:  [][]string{systemctl("disable", "--now", unit)},
		check: systemctl("is-active", unit),
	}
}

func unitText(argv []string, env map[string]string) string {
	quote := func(word string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "%", "%%").Replace(word) + `"`
	}
	if strings.ContainsFunc(argv[0], isRefusedInProgram) {
		argv = slices.Concat([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, argv)
	}
	words, variables := []string{quote(argv[0])}, ""
	for _, word := range argv[1:] {
		words = append(words, quote(strings.ReplaceAll(word, "$", "$$")))
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		variables += "Environment=" + quote(name+"="+env[name]) + "\n"
	}
	return `# ` + signature + `. Change it with: systemctl --user edit agtree
[Unit]
Description=agtree: watch coding agents, and apply rules
StartLimitIntervalSec=0

[Service]
ExecStart=` + strings.Join(words, " ") + `
ExecReload=kill -HUP $MAINPID
` + variables + `Restart=always
RestartSec=10
# A stop that has begun is finished first.
KillMode=mixed

[Install]
WantedBy=default.target
`
}

// parseUnit undoes the quoting of unitText.
func parseUnit(text []byte) (argv []string) {
	command := regexp.MustCompile(`(?m)^\s*ExecStart\s*=(.*)$`).FindSubmatch(text)
	if command == nil {
		return nil
	}
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\r`, "\r", "%%", "%", "$$", "$")
	quotedOrBare := regexp.MustCompile(`"((?:\\.|[^"\\])*)"|(\S+)`)
	for _, word := range quotedOrBare.FindAllStringSubmatch(string(command[1]), -1) {
		argv = append(argv, unescape.Replace(word[1]+word[2]))
	}
	return argv
}

// isRefusedInProgram is for what systemd takes in an argument, but not in the path of a program, however it is quoted.
func isRefusedInProgram(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(`"'\`, r) }

// Lingers reports whether systemd keeps a user's services running while they are logged out.
func Lingers(user string) bool {
	_, err := os.Stat(filepath.Join("/var/lib/systemd/linger", user))
	return err == nil
}
