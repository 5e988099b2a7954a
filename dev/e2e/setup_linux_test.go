package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

const (
	configFile   = ".config/agtree/config.toml"
	unitFile     = ".config/systemd/user/agtree.service"
	claudeFile   = ".claude/settings.json"
	claudeBefore = "{\n  \"model\": \"opus\"\n}\n"
)

// systemctl runs the service from its restart until it is disabled.
const systemctl = `#!/bin/sh
case $2 in
restart) echo >>"$HOME/bin/starts"; : >"$HOME/bin/active" ;;
disable) rm "$HOME/bin/active" ;;
is-active) test -e "$HOME/bin/active" ;;
esac`

// userWithAgents has Claude Code's folder, Codex on the PATH, and this script for systemctl. No other agent is in reach.
func userWithAgents(s *stage.Stage, manager string) {
	s.Write(claudeFile, claudeBefore)
	s.Write("bin/codex", "#!/bin/sh")
	s.Write("bin/systemctl", manager)
	s.Must(os.Symlink(s.Program("rm"), s.Home+"/bin/rm"))
	s.Must(os.Setenv("PATH", s.Home+"/bin:"+filepath.Dir(s.Program("agtree"))))
}

// filesAtHome has the name and text of each file in the home's dot folders.
func filesAtHome(s *stage.Stage) string {
	var all strings.Builder
	s.Must(fs.WalkDir(os.DirFS(s.Home), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasPrefix(path, ".") {
			all.WriteString("== " + path + "\n" + homeFile(s, path))
		}
		return err
	}))
	return all.String()
}

func homeFile(s *stage.Stage, name string) string {
	content, err := os.ReadFile(filepath.Join(s.Home, name))
	s.Must(err)
	return string(content)
}

func TestSetup(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"it sets all up once, and takes all out": func(s *stage.Stage) {
			userWithAgents(s, systemctl)
			before := filesAtHome(s)
			s.Agtree("setup", "--dry-run").Want(0, "for claude to ~/"+claudeFile, "for codex", "old-leftovers", "out-of-memory", "waiting", unitFile)
			s.Agtree("setup").Want(2, "add --yes")
			equal(s, "the files after no consent", filesAtHome(s), before)

			s.Agtree("setup", "--yes").Want(0, "Made 6 changes", "trust the new hooks")
			s.Agtree("doctor").Want(0, "ok       hook claude", "ok       hook codex", "ok       runaways")
			equal(s, "whether an absent agent got a hook", exists(s.Home+"/.gemini"), false)

			after := filesAtHome(s)
			s.Agtree("setup").Want(0, "Nothing to do")
			equal(s, "the files after a second run", filesAtHome(s), after)
			equal(s, "the starts of the service", homeFile(s, "bin/starts"), "\n")

			s.Agtree("setup", "--remove", "--yes").Want(0, "Made 6 changes")
			equal(s, "Claude's settings", homeFile(s, claudeFile), claudeBefore)
			for _, name := range []string{configFile, unitFile, "bin/active"} {
				equal(s, "whether there is "+name, exists(filepath.Join(s.Home, name)), false)
			}
			s.Agtree("setup", "--remove").Want(0, "Nothing to remove")
		},
		"it asks once": func(s *stage.Stage) {
			userWithAgents(s, systemctl)
			for answer, wantsConfig := range []bool{false, true} {
				terminal := s.Terminal(200, 30, "agtree", "setup")
				terminal.See(`Make 6 changes\?`)
				terminal.Type([]string{"\n", "y\n"}[answer])
				equal(s, "whether it succeeded", terminal.Exited().ExitStatus() == 0, wantsConfig)
				equal(s, "whether there is a config", exists(filepath.Join(s.Home, configFile)), wantsConfig)
			}
		},
		"with no service manager it does the rest": func(s *stage.Stage) {
			userWithAgents(s, "#!/bin/sh\nexit 1")
			s.Agtree("setup", "--yes").Want(0, "no service manager", "Made 5 changes")
			s.Agtree("setup").Want(0, "Nothing to do", "no service manager")
			s.Agtree("doctor").Want(0, "no service manager")
			equal(s, "whether there is a unit", exists(filepath.Join(s.Home, unitFile)), false)
		},
		"settings that cannot be edited hold up nothing else": func(s *stage.Stage) {
			userWithAgents(s, systemctl)
			s.Write(claudeFile, "// mine\n{}")
			s.Agtree("setup", "--yes").Want(2, "Made 5 changes", "was not changed", "by hand")
			s.Agtree("setup", "--remove", "--yes").Want(0, "Made 5 changes")
			equal(s, "Claude's settings", homeFile(s, claudeFile), "// mine\n{}")
		},
		"a broken config changes nothing": func(s *stage.Stage) {
			userWithAgents(s, systemctl)
			s.Write(configFile, "grase = 1")
			before := filesAtHome(s)
			s.Agtree("setup", "--yes").Want(2, "line 1")
			equal(s, "the files", filesAtHome(s), before)
		},
		"what the user has written stays": func(s *stage.Stage) {
			userWithAgents(s, systemctl)
			own := "bell = true\r\n[[rule]]\r\nname = \"old-leftovers\"\r\nwhen = \"leftover quiet:2h\"\r\ndo = \"stop\"\r\n"
			s.Write(configFile, own)
			s.Agtree("setup", "--yes").Want(0, "Made 5 changes")
			s.Write(configFile, homeFile(s, configFile)+"# longer\r\ntimeout = \"1m\"\r\n")
			s.Agtree("setup", "--remove", "--yes").Want(0, "old-leftovers stays", "waiting stays", "take the rule out-of-memory")
			rest, isKept := strings.CutPrefix(homeFile(s, configFile), own)
			equal(s, "whether the user's lines are there", isKept && strings.Contains(rest, "timeout"), true)
			equal(s, "whether the unchanged rule is", strings.Contains(rest, "runaway"), false)
		},
		"a moved or replaced agtree restarts the service with its flags": func(s *stage.Stage) {
			userWithAgents(s, systemctl)
			s.Agtree("watch", "install", "--listen", "127.0.0.1:9464").Want(0)
			binary, err := os.ReadFile(s.Program("agtree"))
			s.Must(err)
			for range 2 {
				moved := s.Write("new/agtree", string(binary))
				s.Begin(s.Command(moved, "doctor"))().Want(0, "another or an older agtree")
				s.Begin(s.Command(moved, "setup", "--yes"))().Want(0, "start `agtree watch` again")
				want := `ExecStart="` + moved + `" "watch" "--listen" "127.0.0.1:9464"`
				equal(s, "whether the unit has "+want, strings.Contains(homeFile(s, unitFile), want), true)
				s.Begin(s.Command(moved, "setup"))().Want(0, "Nothing to do")
			}
		},
		"hooks that are switched off are not called working": func(s *stage.Stage) {
			userWithAgents(s, systemctl)
			s.Write(claudeFile, `{"disableAllHooks": true}`)
			s.Agtree("setup", "--yes").Want(0, "claude runs no hook while disableAllHooks is true")
			s.Agtree("doctor").Want(0, "limited  hook claude", "ok       hook codex")
		},
		"doctor mentions only agents that are installed": func(s *stage.Stage) {
			userWithAgents(s, systemctl)
			said := s.Agtree("doctor").Want(0, "hook claude", "hook codex").Stdout
			equal(s, "whether it mentions Gemini", strings.Contains(said, "gemini"), false)
		},
	})
}
