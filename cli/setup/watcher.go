package setup

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/agtree/agtree/cli/watch/service"
)

func (p *Plan) addWatcher(ctx context.Context, program string) {
	manager, installed, err := service.Find()
	if err != nil {
		p.Failures = append(p.Failures, err)
		return
	}
	if !manager.Answers(ctx) {
		p.note("There is no service manager here, so no watcher is installed. Rules apply only while you run `agtree watch` yourself, as in tmux.")
		return
	}
	what := "run `agtree watch` in the background, now and at each login, by "
	argv := []string{program, "watch"}
	if installed {
		if manager.IsUpToDate(program) && manager.Runs(ctx) {
			return
		}
		what = "start `agtree watch` again with this agtree, by "
		argv = append(argv, manager.Flags()...)
	}
	p.Steps = append(p.Steps, Step{
		What:   what + manager.Path,
		Detail: "It applies the rules, and records history.",
		Advice: service.Caveat(runtime.GOOS),
		Apply: func(ctx context.Context) error {
			if err := manager.Write(argv); err != nil {
				return err
			}
			if err := manager.Start(ctx); err != nil {
				return fmt.Errorf("the watcher is NOT running: %w", err)
			}
			return nil
		},
	})
}

func (p *Plan) removeWatcher() {
	manager, installed, err := service.Find()
	if err != nil {
		p.note("No watcher is removed: %v.", err)
		return
	}
	if !installed {
		return
	}
	p.Steps = append(p.Steps, Step{
		What: "end the watcher, and delete " + manager.Path,
		Apply: func(ctx context.Context) error {
			stopErr, err := manager.Remove(ctx)
			if stopErr != nil {
				stopErr = fmt.Errorf("the watcher may still be running: %w", stopErr)
			}
			return errors.Join(stopErr, err)
		},
	})
}
