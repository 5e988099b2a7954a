package cli

import (
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/internal/config"
	"github.com/agtree/agtree/internal/demo"
	"github.com/agtree/agtree/internal/watch"
	"github.com/agtree/agtree/ui"
)

// viewFlags are the flags of the console, which the demo shares.
type viewFlags struct {
	all, readOnly, ascii, mouse bool
	interval                    time.Duration
}

func (v *viewFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&v.all, "all", false, "show all processes, not only agents'")
	flags.DurationVar(&v.interval, "interval", time.Second, "how often to refresh")
	flags.BoolVar(&v.readOnly, "readonly", false, "never send a signal")
	flags.BoolVar(&v.ascii, "ascii", false, "draw with ASCII only (automatic without a UTF-8 locale)")
	flags.BoolVar(&v.mouse, "mouse", false, "scroll with the wheel and select with a click")
}

// apply lays the flags that were given over the config.
func (v *viewFlags) apply(cmd *cobra.Command, c *config.Config) error {
	flags := cmd.Flags()
	if c.ASCII = c.ASCII || !speaksUTF8(); flags.Changed("ascii") {
		c.ASCII = v.ascii
	}
	if flags.Changed("mouse") {
		c.Mouse = v.mouse
	}
	if flags.Changed("interval") {
		c.Interval = v.interval
	}
	if c.Interval < config.MinInterval {
		return usage(cmd, "--interval is %s; the least is %s", c.Interval, config.MinInterval)
	}
	return nil
}

func consoleCommand() *cobra.Command {
	var view viewFlags
	var pids []string
	cmd := &cobra.Command{
		Use:   "agtree",
		Short: "Watch coding agents' process trees, and stop one with a key",
		Long: `agtree shows what each coding agent on this machine is running and what it
left behind, and stops a whole tree with one key: that tree and nothing else.

With no command it opens the console, where ? lists the keys. When its output
is not a terminal it prints what "agtree ls" does.`,
		Example: "  agtree          open the console\n  agtree demo     try it on stand-in agents",
		RunE: func(cmd *cobra.Command, _ []string) error {
			warnings := make(chan error, 16)
			s, err := openSession(func(err error) {
				if !isTerminal(os.Stdout) {
					warn(err)
				} else if len(warnings) < cap(warnings) {
					warnings <- err
				}
			})
			if err != nil {
				return err
			}
			if err := s.addRoots(pids); err != nil {
				return err
			}
			if err := view.apply(cmd, s.config); err != nil {
				return err
			}
			return s.show(view, ui.Options{Record: s.Store.RecordStop, Stops: s.Store.Stops, Warnings: warnings})
		},
	}
	view.add(cmd)
	pidFlag(cmd, &pids)
	return cmd
}

func pidFlag(cmd *cobra.Command, pids *[]string) {
	cmd.Flags().StringSliceVar(pids, "pid", nil, "show just this `PID`, as an agent whatever it is (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("pid", completeAgents)
}

func (s *session) show(view viewFlags, o ui.Options) error {
	if !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
		return s.list(view.all, false)
	}
	debug.SetGCPercent(50)
	o.Config, o.Watcher, o.All, o.ReadOnly = s.config, watch.New(s.Options), view.all, view.readOnly
	return ui.Run(o)
}

func demoCommand() *cobra.Command {
	var view viewFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try the console on stand-in agents",
		Long: `Open the console on a few stand-in agents, and on nothing else. They are real
processes, so every key works: one is live, one ignores SIGTERM, one has zombies.
They end when the demo does, and nothing is stored.`,
		Args: noArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := config.Load()
			if err != nil {
				return err
			}
			if err := view.apply(cmd, c); err != nil {
				return err
			}
			d, err := demo.Start()
			if err != nil {
				return err
			}
			defer d.Close()
			s := &session{c, watch.Options{Catalog: c.Catalog(), Marker: d.Marker, Status: d.Status}}
			return s.show(view, ui.Options{Record: d.Record, Stops: d.Stops, Badge: "demo"})
		},
	}
	view.add(cmd)
	return cmd
}
