package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

func TestTheDefaultFileStatesTheDefaults(t *testing.T) {
	uncommented := regexp.MustCompile(`(?m)^# `).ReplaceAllString(Default(), "")
	defaults, _ := Parse(nil)
	for _, text := range []string{Default(), uncommented} {
		c, err := Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		c.Timing.Budget %= 9 * time.Second
		if c.Interval != time.Second || c.Timing != view.DefaultTiming || c.Theme != "auto" || c.Keymap.Reference() != defaults.Keymap.Reference() {
			t.Errorf("got %+v", c)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const text = "  grace = \"1m 30s\"  \n\ttheme = ' Light '\n\n[keys]\nstop = 'd'\n[[agent]]\nkind = 'Claude'\nprograms = ['cc']"
	wide := []byte("\xff\xfe")
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), string(wide)} {
		c, err := Parse([]byte(saved))
		if err != nil {
			t.Fatalf("%q: %v", saved, err)
		}
		programs := strings.Join(c.Catalog().Kinds[0].Programs, " ")
		if c.Timing.Grace != 90*time.Second || c.Theme != "light" || c.Keymap.First(keymap.Stop) != "d" || !strings.HasSuffix(programs, "* cc") {
			t.Errorf("%q gave %+v", saved, c)
		}
	}
}

func TestAMistakeNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"[[rule]]\nconfirm = true":                      `line 2: confirm must stand above`,
		"\nintervall = '1s'":                            `line 2: there is no setting "intervall"`,
		"# a\n\ninterval = 2":                           "line 3: interval is 2; write a duration",
		"\ngrace\u00a0= '1s'":                           "line 2: this line has a no-break space",
		"interval = '1ms'":                              "line 1: interval is 1ms; the least is 100ms",
		"\ngrace = '-1s'":                               "line 2: grace is -1s",
		"\nconfirm = 'yes'":                             "line 2: this value must be true or false",
		"grace = “5s”":                                  "line 1: this line has curly quotes",
		"confirm = True":                                "line 1: write confirm = true",
		"confirm = no":                                  "line 1: write confirm = false",
		"grace = 5s # soon":                             `line 1: text and durations need quotes; write grace = "5s"`,
		"[[rule]]\nwhen = 'age:1h'\ndo = 'stop'":        `line 2: there is no field "age:"`,
		"[[rule]]\ndo = 'stop'":                         "line 1: a rule needs a filter",
		"[[rule]]\nwhen = 'dir:.'\ndo = 'stop'":         "line 2: a watcher has no agent and no folder",
		"[[rule]]\nwhen = 'suspect'\ndo = 'stop'":       "line 2: a rule never does stop",
		"[[rule]]\nwhen = 'live'\ndo = 'kill'":          `line 3: do is "kill"`,
		"[[rule]]\nwhen = 'live'\ndo = 'run'":           `line 3: do = "run" needs a command`,
		"[[rule]]\nwhen = 'live'\ndo = 'stop'\nfor = 5": "line 4: for is 5",
		"theme: dark":                                   "line 1: a setting is written with =",
		strings.Repeat("a = 1\n", 300):                  "line 202: there are far more settings",
		"\n\ntheme = 'pink'":                            "line 3: theme is",
		"mouse = true\nmouse = false":                   "line 2:",
		"\ntheme = \"dark":                              "line 2:",
		"[keys]\nup = 'w'\nstop = ['w']":                `line 2: the key "w" is bound twice, to stop and to up`,
		"[keys]\n\nquit = ['x', 'x']":                   `line 3: the key "x" is bound twice`,
		"[keys]\nkill = 'K'":                            `line 2: there is no action "kill"`,
		"\nkeys = { stop = 5 }":                         "line 2: the keys for stop must be in quotes",
		"[keys]\nquit = []":                             "line 2: quit needs a key",
		"[keys]\n\nconfirm = true":                      "line 3: confirm belongs above [keys]",
		"[[agent]]\nkind = 'a'\nprograms = 'a'":         "line 3: this value must be a list",
		"\n[[agent]]\nkind = 'a'":                       "line 2: this entry matches nothing",
		"[[spare]]\nname = 'a'\nprograms = ['a']\n[[spare]]\nname = 'b'\nprograms = ['*']": `line 6: "*" is not a usable pattern`,
		"[[agent]]\nkind = 'a'\nscripts = ['a']\npid_markers = ['$A']":                     "line 4: \"$A\" is not the name",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestWhichFileIsRead(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", t.TempDir())
	_ = os.Mkdir("agtree", 0o700)
	_ = os.WriteFile(filepath.Join("agtree", "config.toml"), []byte(strings.Repeat("#\n", 500_001)), 0o600)
	t.Setenv("XDG_CONFIG_HOME", ".")
	if _, err := Load(); err != nil {
		t.Errorf("the working directory was read: %v", err)
	}
	t.Setenv("XDG_CONFIG_HOME", dir)
	if _, err := Load(); err == nil || !strings.Contains(err.Error(), "over 1 MB") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("grace = '1s'\n[keys]\nstop = ['ctrl+k']\n[[agent]]\nkind = 'a'\nprograms = ['a/*']\n[[spare]]\nname = 'b'\nscripts = ['b']"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if c, err := Parse(text); err == nil {
			c.Catalog().Markers()
		} else if !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("no line in %v", err)
		}
	})
}

func TestPatternsTakeTheHome(t *testing.T) {
	t.Setenv("HOME", "/home/o[p]")
	c, err := Parse([]byte(`spare = [{name = "x", programs = ["~/a", "$HOME/b", " ${HOME}/c/* "]}]`))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := strings.Join(c.spares[0].Programs, " "), `/home/o\[p]/a /home/o\[p]/b /home/o\[p]/c/*`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAPatternThatCannotMatchSaysWhy(t *testing.T) {
	for pattern, why := range map[string]string{
		"~root/x": "expanded", "$GOBIN/x": "expanded", "^x$": "regular expression", "/opt/x/": "folder", "x --serve": "with_args", "node x.js": "scripts",
		"{a,b}": "alternatives", "a|b": "alternatives", "/a/../b": "without ..",
	} {
		if _, err := Parse([]byte("[[spare]]\nname = 'x'\nprograms = ['" + pattern + "']")); err == nil || !strings.HasPrefix(err.Error(), "line 3") || !strings.Contains(err.Error(), why) {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}
