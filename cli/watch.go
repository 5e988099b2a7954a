package cli

import (
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/cli/watch"
	"github.com/agtree/agtree/cli/watch/metrics"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

const (
	watchInterval = 3 * time.Second
	// watchCalls is how many of a watcher's goroutines can be in a system call at once, but for
	// its rules': for signals, a look, history, two outputs, metrics and a new rule.
	watchCalls = 9
)

// watchFlags are those that a service is given too.
type watchFlags struct {
	interval time.Duration
	listen   string
}

func (f *watchFlags) add(cmd *cobra.Command) {
	durationFlag(cmd, &f.interval, "interval", watchInterval, "how often to look")
	cmd.Flags().StringVar(&f.listen, "listen", "", "serve Prometheus's /metrics at this `ADDR`, such as :9464; on loopback unless a host is named")
}

func (f *watchFlags) check(cmd *cobra.Command) (err error) {
	if f.interval < config.MinInterval {
		return usage(cmd, "--interval is %s; the least is %s", f.interval, config.MinInterval)
	}
	if cmd.Flags().Changed("listen") {
		f.listen, err = metrics.Address(f.listen)
	}
	return err
}

func watchCommand() *cobra.Command {
	var f watchFlags
	var dryRun, asJSON bool
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Stay running: print events, record history and apply rules",
		Long: `Stay running: keep track of what agents start, record history, print events and
apply the config's rules. With no rule it stops nothing. It reads the config
again when that changes.`,
		Example: "  agtree watch --dry-run\n  agtree watch --json --listen :9464",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.check(cmd); err != nil {
				return err
			}
			return f.watch(cmd, dryRun, asJSON)
		},
	}
	f.add(cmd)
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "say what the rules would do, and do none of it")
	jsonFlag(cmd, &asJSON)
	cmd.AddCommand(installCommand(), uninstallCommand())
	return cmd
}

// callsOfRules counts one for each rule. One on runaways also has its own looks, and checks memory while it acts.
func callsOfRules(rules []*config.Rule) int {
	if slices.ContainsFunc(rules, (*config.Rule).TakesRunaways) {
		return len(rules) + 2
	}
	return len(rules)
}

func (f *watchFlags) watch(cmd *cobra.Command, dryRun, asJSON bool) error {
	ctx, end := signal.NotifyContext(cmd.Context(), append(reserve.CrashSignals(), unix.SIGINT, unix.SIGTERM, unix.SIGQUIT)...)
	defer end()
	counters := metrics.New()
	events, messages := newOutlet(os.Stdout, end, counters.Dropped), newOutlet(os.Stderr, func() {}, counters.Dropped)
	defer events.flush()
	defer messages.flush()
	say := func(message string) { messages.send([]byte("agtree: " + text.Clean(message) + "\n")) }

	seeing := engine.Options{Warn: func(err error) { say("warning: " + err.Error()) }}
	if !dryRun {
		seeing.Tag, seeing.Recording = true, engine.RecordsAsWatcher
	}
	s, err := openSession(cmd, seeing)
	if err != nil {
		return err
	}
	defer s.Close()
	debug.SetGCPercent(50)
	reserve.Hold(watchCalls + callsOfRules(s.config.Rules))
	reserve.Shelter()
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE) // caught and not ignored, which a rule's command would inherit
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, unix.SIGHUP)
	o := watch.Options{Engine: s.Engine, Config: s.config, Interval: f.interval, DryRun: dryRun, Say: say, Metrics: counters}
	if isTerminal(os.Stdout) { // where SIGHUP means that it has closed
		go func() {
			<-hangUps
			end()
		}()
	} else {
		o.Reload = hangUps
	}
	o.Print = func(e view.Event) { events.send(watch.Sentence(e)) }
	if asJSON {
		o.Print = func(e view.Event) { events.send(watch.Line(e)) }
	}
	if f.listen != "" {
		address, err := counters.Serve(ctx, f.listen)
		if err != nil {
			return err
		}
		say("serving http://" + address.String() + "/metrics")
	}
	if len(s.config.Rules) == 0 {
		say("there is no rule, so nothing will be stopped; `agtree config add` adds one")
	}
	watch.Run(ctx, o)
	return nil
}
