package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/actions/supervisor"
	"github.com/agtree/agtree/actions/tag"
	"github.com/agtree/agtree/cli/hook"
	"github.com/agtree/agtree/cli/watch/notify"
	"github.com/agtree/agtree/cli/watch/service"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/engine/docker"
	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/engine/systemd"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

const (
	works   = "ok"
	limited = "limited"
	broken  = "broken"
	off     = "off"
)

type finding struct{ state, topic, detail string }

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Say what works on this machine, and why not",
		Long:    "Say what works on this machine, and why not. Exit 2 if something is broken.",
		Example: "  agtree doctor",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings := append(checkTable(), checkSignals()...)
			findings = append(findings, checkContainer(cmd.Context())...)
			findings = append(findings, checkTag(), checkConfig(), checkState(), checkService(cmd.Context()))
			if caveat := notify.Caveat(runtime.GOOS); caveat != "" {
				findings = append(findings, finding{limited, "notices", caveat})
			}
			for _, kind := range hook.InstalledKinds() {
				findings = append(findings, checkHook(kind))
			}
			code := exit(exitDone)
			fmt.Printf("agtree %s on %s/%s\n", version(), runtime.GOOS, runtime.GOARCH)
			for _, f := range findings {
				fmt.Printf("%-8s %-15s %s\n", f.state, f.topic, text.Clean(f.detail))
				if f.state == broken {
					code = exitFailure
				}
			}
			return code
		},
	}
}

func checkTable() []finding {
	reader := proctable.NewReader(proctable.Options{})
	s, err := reader.Snapshot()
	if err != nil {
		return []finding{{broken, "processes", err.Error()}}
	}
	table := finding{works, "processes", text.Count(len(s.Processes), "process") + " read"}
	if s.Foreign {
		table = finding{
			broken, "processes", "/proc belongs to another PID namespace, so nothing can be stopped; mount a procfs for this one",
		}
	}
	hidden := finding{works, "hidepid", "no process is hidden"}
	if s.Restricted != "" {
		hidden = finding{limited, "hidepid", s.Restricted + "; so agtree can never be sure that an agent's work has ended"}
	}
	ports := finding{works, "ports", "listening TCP ports can be read"}
	if _, err := proctable.NewPortFinder(proctable.NewDescriptors()).Ports(&proctable.Snapshot{}, func(func(*proctable.Process) bool) {}); err != nil {
		ports = finding{limited, "ports", err.Error()}
	}
	return []finding{table, hidden, ports, checkEngines(s), checkCeilings(s), checkRunaways()}
}

func checkRunaways() finding {
	if _, err := proctable.ReadMemory(); errors.Is(err, proctable.ErrUnsupported) {
		return finding{off, "runaways", "only on Linux: here is:runaway matches nothing, and the rule out-of-memory stops nothing"}
	} else if err != nil {
		return finding{limited, "runaways", "available memory cannot be read: " + err.Error()}
	}
	c, err := config.Load()
	if err != nil {
		return finding{limited, "runaways", "no rule can be applied until the config is mended"}
	}
	if slices.ContainsFunc(c.Rules, (*config.Rule).TakesRunaways) {
		return finding{works, "runaways", "while `agtree watch` runs, a rule takes the job that makes memory run out"}
	}
	return finding{off, "runaways", "they are shown, but not stopped; `agtree config add out-of-memory` adds the rule"}
}

func checkEngines(s *proctable.Snapshot) finding {
	engines := new(docker.Engines)
	defer engines.Close()
	switch working, failing := engines.Describe(s); {
	case len(failing) > 0:
		return finding{limited, "containers", strings.Join(failing, "; ")}
	case len(working) > 0:
		return finding{works, "containers", "through " + strings.Join(working, " and ")}
	}
	return finding{off, "containers", "no Docker engine and no Podman container runs here, so none is asked"}
}

func checkCeilings(s *proctable.Snapshot) finding {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if _, err := systemd.Open(ctx, s); err != nil {
		return finding{off, "ceilings", err.Error()}
	} else if lacking := systemd.Lacks(view.Ceilings{Memory: 1, CPU: 1, Tasks: 1}); len(lacking) > 0 {
		return finding{limited, "ceilings", "your systemd manager has no controller for " + strings.Join(lacking, " and ")}
	}
	return finding{works, "ceilings", "`agtree limit` can cap memory, CPU and tasks"}
}

// checkContainer finds nothing outside one.
func checkContainer(ctx context.Context) (findings []finding) {
	e, err := engine.Open(ctx, engine.Options{})
	if err != nil {
		return nil // checkConfig says why
	}
	l, err := e.Look(ctx, view.Query{Hasty: true})
	if err != nil {
		return nil // checkTable says why
	}
	if m := l.Machine; m.MemLimited {
		detail := "this container uses " + text.Size(m.MemUsed) + " of its limit of " + text.Size(m.MemTotal)
		findings = append(findings, finding{works, "memory", detail})
	}
	if l.Unreaped != nil {
		findings = append(findings, finding{limited, "zombies", l.Unreaped.Reason})
	}
	return findings
}

func checkSignals() []finding {
	pidfds := finding{works, "pidfds", "a signal cannot reach a later holder of a pid"}
	groups := finding{works, "group signals", "a whole group is signalled at once, through its leader's pidfd"}
	run := finding{works, "containment", "`agtree run` adopts every orphan, and so can prove that nothing is left"}
	mode := actions.SignalMode()
	if mode == view.ModeKill {
		pidfds = finding{
			limited, "pidfds",
			"unavailable (they need Linux 5.3, and a seccomp filter that allows them); the start time is checked before each kill",
		}
	}
	if mode != view.ModeGroup {
		groups = finding{limited, "group signals", "unavailable (they need Linux 6.9); processes are signalled one by one"}
	}
	if runtime.GOOS == "darwin" {
		pidfds.detail = "not on macOS; the start time is checked before each kill"
		groups.detail = "not on macOS; processes are signalled one by one"
	}
	if !supervisor.CanContain() {
		run = finding{limited, "containment", "`agtree run` cannot adopt orphans here, so it goes by process groups and environments"}
	}
	return []finding{pidfds, groups, run}
}

// checkTag tries it on this very process.
func checkTag() finding {
	if c, err := config.Load(); err == nil && !c.Tag {
		return finding{off, "tagging", "the config says tag = false"}
	}
	if runtime.GOOS == "darwin" {
		return finding{off, "tagging", "not on macOS; an orphan whose environment is hidden is stopped only if you ask"}
	}
	if err := tag.Self(); err != nil {
		return finding{limited, "tagging", err.Error() + "; an orphan that has lost its environment is stopped only if you ask"}
	}
	return finding{works, "tagging", "the console, hooks and `agtree run` write an agent's identity into its RLIMIT_LOCKS"}
}

func checkConfig() finding {
	if _, err := config.Load(); err != nil {
		return finding{broken, "config", err.Error()}
	}
	if _, err := os.Stat(config.Path()); err != nil {
		return finding{works, "config", "the defaults; there is no file " + config.Path()}
	}
	return finding{works, "config", config.Path()}
}

func checkState() finding {
	var trouble error
	stored := store.Open(func(err error) { trouble = err })
	if stored != nil {
		stored.Seen()
		stored.Stops()
		if err := stored.Check(); err != nil {
			trouble = err
		}
	}
	if trouble != nil {
		return finding{limited, "state", trouble.Error()}
	}
	dir, _ := store.Dir()
	return finding{works, "state", dir}
}

func checkService(ctx context.Context) finding {
	program, _ := ownPath() // with none, the service is not up to date
	switch manager, installed, err := service.Find(); {
	case err != nil:
		return finding{limited, "watch service", err.Error()}
	case !installed && !manager.Answers(ctx):
		return finding{off, "watch service", "there is no service manager here; rules apply only while you run `agtree watch` yourself"}
	case !installed:
		return finding{off, "watch service", "no rule is applied in the background; `agtree setup` adds it"}
	case !manager.Runs(ctx):
		return finding{limited, "watch service", "it is installed, but not running; `agtree watch install` starts it, or says why not"}
	case !manager.IsUpToDate(program):
		return finding{limited, "watch service", "it runs another or an older agtree than this; `agtree setup` mends it"}
	case runtime.GOOS == "linux" && !service.Lingers(proctable.UserName(os.Geteuid())):
		return finding{limited, "watch service", "it ends when you log out; `loginctl enable-linger` keeps it"}
	default:
		return finding{works, "watch service", manager.Path}
	}
}

func checkHook(kind string) finding {
	topic := "hook " + kind
	removal, err := hook.Uninstall(kind)
	if err != nil {
		return finding{limited, topic, "its settings cannot be checked; `agtree hook install --dry-run " + kind + "` says why"}
	}
	if !removal.Changes() {
		return finding{off, topic, "`agtree setup` adds it, and so does `agtree hook install " + kind + "`"}
	}
	if why := hook.WhyOff(kind); why != "" {
		return finding{limited, topic, why}
	}
	again, err := planInstall(kind)
	if err == nil && again.AddsGuard() {
		return finding{limited, topic, "it works, but does not check kills; installing it again adds the guard: `agtree hook install " + kind + "`"}
	}
	if err != nil || again.Changes() {
		return finding{limited, topic, "it is incomplete, or names an agtree that is elsewhere or gone; `agtree hook install " + kind + "` mends it"}
	}
	return finding{works, topic, removal.Paths()}
}
