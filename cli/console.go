package cli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/actions/supervisor"
	"github.com/agtree/agtree/cli/demo"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/engine/tmux"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/ui"
	"github.com/agtree/agtree/view"
)

// consoleCalls is how many of the console's goroutines can be in a system call at once: for signals,
// keys, a hang-up, drawing, a look, a detail, tmux, history, and three stops.
const consoleCalls = 13

// consoleFlags are the flags of the console, which the demo shares.
type consoleFlags struct {
	all, readOnly, ascii, mouse bool
	interval                    time.Duration
	// stage, if set, stands between the console and its engine.
	stage func(ui.Engine) ui.Engine
}

func (v *consoleFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&v.all, "all", false, "show all processes, not only agents'")
	durationFlag(cmd, &v.interval, "interval", time.Second, "how often to refresh")
	flags.BoolVar(&v.readOnly, "readonly", false, "never send a signal")
	flags.BoolVar(&v.ascii, "ascii", false, "draw with ASCII only (automatic without a UTF-8 locale)")
	flags.BoolVar(&v.mouse, "mouse", false, "scroll with the wheel and select with a click")
}

// apply lays the flags that were given over the config.
func (v *consoleFlags) apply(cmd *cobra.Command, c *config.Config) error {
	flags := cmd.Flags()
	c.ASCII = c.ASCII || !speaksUTF8()
	if flags.Changed("ascii") {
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
	var flags consoleFlags
	var pids []string
	cmd := &cobra.Command{
		Use:   "agtree",
		Short: "Watch coding agents' process trees, and stop one with a key",
		Long: `Coding agents start shells and servers, and often leave them running. agtree
shows what each agent is running and what it left behind, and stops all of that
with one key: that and nothing else.

With no command it opens the console, where ? lists the keys. When its output
is not a terminal it prints what "agtree ls" does.`,
		Example: `  agtree                    open the console
  agtree clean              say what is wrong, and stop just that
  agtree why :3000          who has that port?`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			warnings := make(chan error, 16)
			o := engine.Options{Roots: pids, Warn: func(err error) {
				if !isTerminal(os.Stdout) {
					warn(err)
				} else if len(warnings) < cap(warnings) {
					warnings <- err
				}
			}}
			return flags.show(cmd, o, ui.Options{Warnings: warnings})
		},
	}
	flags.add(cmd)
	pidFlag(cmd, &pids)
	hostFlag(cmd)
	return cmd
}

func pidFlag(cmd *cobra.Command, pids *[]string) {
	cmd.Flags().StringSliceVar(pids, "pid", nil, "show just this `PID`, as an agent whatever it is (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("pid", completeAgents)
}

// show returns once every stop that the console began has ended.
func (v *consoleFlags) show(cmd *cobra.Command, seeing engine.Options, o ui.Options) error {
	seeing.ReadOnly, seeing.Tag = v.readOnly, true
	seeing.Recording = engine.RecordsAsConsole
	s, err := openSession(cmd, seeing)
	if err != nil {
		return err
	}
	defer s.Close()
	c := s.config
	if err := v.apply(cmd, c); err != nil {
		return err
	}
	if !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
		return s.list(cmd, listFlags{all: v.all})
	}
	reserve.Shelter()
	reserve.Hold(consoleCalls)
	if reserve.HasThreads() && reserve.Slots() > 4*consoleCalls {
		o.Self, _ = supervisor.Self()
	}
	o.Engine = s.Engine
	o.All = v.all
	o.ReadOnly = v.readOnly
	o.Suspend = actions.Suspend
	o.Copy = tmux.Copy
	o.Settings = ui.Settings{
		Keymap: c.Keymap, Interval: c.Interval, Theme: c.Theme, Confirm: c.Confirm,
		Mouse: c.Mouse, ASCII: c.ASCII, Bell: c.Bell, Columns: c.Columns,
	}
	if s.fleet != nil {
		o.Engine = s.fleet
		o.Planned = s.fleet.Planned
		o.Changed = s.fleet.Changed
		s.fleet.Interval = c.Interval
	}
	if v.stage != nil {
		o.Engine = v.stage(o.Engine)
	}
	return ui.Run(o)
}

func demoCommand() *cobra.Command {
	var flags consoleFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try the console on stand-in agents",
		Long: `Open the console on a few stand-in agents, and on nothing else. They are real
processes, so every key works, but their sizes, their past and their troubles
are made up. There is one of each kind of problem. They end when the demo does,
and nothing is stored.`,
		Example: "  agtree demo",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := demo.Start()
			if err != nil {
				return err
			}
			defer d.Close()
			scene := engine.Options{Scene: d.Scene()}
			defer resumeAll(cmd.Context(), scene)
			flags.stage = d.Stage
			return flags.show(cmd, scene, ui.Options{Badge: "demo"})
		},
	}
	flags.add(cmd)
	return cmd
}

// resumeAll lets the demo's paused stand-ins see that it has ended.
func resumeAll(ctx context.Context, scene engine.Options) {
	ctx = context.WithoutCancel(ctx)
	e, err := engine.Open(ctx, scene)
	if err != nil {
		return
	}
	defer e.Close()
	listing, err := e.Look(ctx, view.Query{All: true})
	if err != nil {
		return
	}
	resume := view.Control{Action: view.Resume, Request: view.Request{SkipGone: true}}
	for p := range listing.Processes() {
		if p.Paused {
			resume.Targets = append(resume.Targets, p.ID.String())
		}
	}
	if len(resume.Targets) > 0 {
		_, _ = e.Control(ctx, resume, false) // there is nobody left to tell
	}
}
