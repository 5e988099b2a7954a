package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/agtree/agtree/cli/remote"
	"github.com/agtree/agtree/cli/remote/wire"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// session is what most commands start from: the config, and an engine on it.
type session struct {
	*engine.Engine
	config *config.Config
	// fleet is set if --host was given.
	fleet *remote.Fleet
}

func openSession(cmd *cobra.Command, o engine.Options) (*session, error) {
	c, err := config.Load()
	if err != nil {
		return nil, err
	}
	o.Config = append([]byte{}, c.Text...)
	if o.Warn == nil {
		o.Warn = warn
	}
	hosts, opening := hostsOf(cmd), wire.Opening{ReadOnly: o.ReadOnly, Tag: o.Tag, Roots: o.Roots}
	if len(hosts) > 1 && len(o.Roots) > 0 {
		return nil, usage(cmd, "a pid means something else on each host, so --pid goes with one --host")
	}
	if len(hosts) > 0 {
		o.Host = view.Local
		if hosts[0] != view.Local {
			o.Roots = nil
		}
	}
	s := &session{config: c}
	if s.Engine, err = engine.Open(cmd.Context(), o); err == nil && len(hosts) > 0 {
		s.fleet, err = remote.New(hosts, c, s.Engine, opening)
	}
	return s, err
}

// Close waits for the stops that have begun on this machine.
func (s *session) Close() {
	s.Engine.Close()
	if s.fleet != nil {
		s.fleet.Close()
	}
}

// timingOverlay lays the ladder's flags over the config.
type timingOverlay func(*config.Config) (view.Timing, error)

// timingFlags adds those flags.
func timingFlags(cmd *cobra.Command) timingOverlay {
	var given view.Timing
	flags := cmd.Flags()
	durationFlag(cmd, &given.Grace, "grace", view.DefaultTiming.Grace, "how long the top process gets to end by itself")
	durationFlag(cmd, &given.KillGrace, "kill-grace", view.DefaultTiming.KillGrace, "how long the rest get after SIGTERM, before SIGKILL")
	durationFlag(cmd, &given.Budget, "budget", 0, "the most that the whole stop may take (default both graces and 2s)")
	return func(c *config.Config) (view.Timing, error) {
		t := c.Timing
		if flags.Changed("grace") {
			t.Grace = given.Grace
		}
		if flags.Changed("kill-grace") {
			t.KillGrace = given.KillGrace
		}
		if flags.Changed("budget") {
			t.Budget = given.Budget
		}
		if t.Grace < 0 || t.KillGrace < 0 || (flags.Changed("budget") && t.Budget <= 0) {
			return t, usage(cmd, "a grace cannot be negative, and a budget must be above zero")
		}
		return t, nil
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(f.Fd()) }

// speaksUTF8 reports whether the locale says that the terminal does.
func speaksUTF8() bool {
	locale := strings.ToLower(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	return strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
}

func homePath(path string) string { return text.Path(path, os.Getenv("HOME")) }
