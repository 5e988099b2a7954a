package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/internal/config"
	"github.com/agtree/agtree/internal/state"
	"github.com/agtree/agtree/internal/watch"
	"github.com/agtree/agtree/proctable"
)

// session is what most commands start from: the config, and a watcher's options.
type session struct {
	config *config.Config
	watch.Options
}

func openSession(warn func(error)) (*session, error) {
	c, err := config.Load()
	if err != nil {
		return nil, err
	}
	return &session{c, watch.Options{Catalog: c.Catalog(), Store: state.Open(warn)}}, nil
}

// addRoots makes these processes roots, by the identities that they have now.
func (s *session) addRoots(pids []string) error {
	for _, written := range pids {
		target, err := actions.ParseTarget(written)
		if err != nil {
			return err
		}
		id, err := target.Identify()
		if err != nil {
			return err
		}
		s.Roots = append(s.Roots, id)
	}
	return nil
}

// equip is actions.Equip.
func equip(text []byte, heir proctable.ID) (actions.Options, error) {
	c, err := config.Parse(text)
	if err != nil {
		return actions.Options{}, err
	}
	store := state.Open(func(error) {}) // `agtree run` prints one line at most
	return actions.Options{Eyes: watch.New(watch.Options{Catalog: c.Catalog(), Store: store, Heir: heir}), Record: store.RecordStop}, nil
}

// timingFlags adds the ladder's flags, and returns what lays them over the config.
func timingFlags(cmd *cobra.Command) func(*config.Config) (actions.Timing, error) {
	var given actions.Timing
	flags := cmd.Flags()
	flags.DurationVar(&given.Grace, "grace", actions.DefaultTiming.Grace, "how long the head gets to end by itself")
	flags.DurationVar(&given.KillGrace, "kill-grace", actions.DefaultTiming.KillGrace, "how long members get after SIGTERM, before SIGKILL")
	flags.DurationVar(&given.Budget, "budget", 0, "the most that the whole stop may take (default both graces and 2s)")
	return func(c *config.Config) (actions.Timing, error) {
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
		if t.Grace < 0 || t.KillGrace < 0 || flags.Changed("budget") && t.Budget <= 0 {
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

func cannotRead(err error) error {
	if errors.Is(err, proctable.ErrUnsupported) {
		return fmt.Errorf("%w; agtree works on Linux and macOS", err)
	}
	return fmt.Errorf("%w; `agtree doctor` may say why", err)
}
