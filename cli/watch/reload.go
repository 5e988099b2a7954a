package watch

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/agtree/agtree/cli/watch/notify"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/internal/text"
)

// stamp changes whenever the config does. It is the text itself, since a new file can have the size and the time of the old one.
func stamp() string {
	const longest = 1 << 20
	stamp, _ := reserve.Within(time.Second, func() string {
		content, _, err := files.Read(config.Path(), longest)
		return fmt.Sprint(err, string(content))
	})
	return stamp
}

// reload keeps the old config if the new one has a mistake.
func (w *watcher) reload(ctx context.Context) {
	w.configStamp = stamp()
	c, err := config.Load()
	if err == nil {
		err = w.Engine.Reconfigure(c.Text)
	}
	if err != nil {
		w.Say("the old rules still hold: " + err.Error())
		return
	}
	w.Config = c
	w.setRules(ctx)
	w.Say("the config was read again, and has " + text.Count(len(c.Rules), "rule"))
}

// setRules lets a rule that is as it was remember what it has matched, and fired for.
func (w *watcher) setRules(ctx context.Context) {
	old := w.rules
	w.rules = nil
	for _, written := range w.Config.Rules {
		if i := slices.IndexFunc(old, func(r *rule) bool { return reflect.DeepEqual(r.Rule, written) }); i >= 0 {
			w.rules, old = append(w.rules, old[i]), slices.Delete(old, i, i+1)
			continue
		}
		if written.Do == config.DoNotify {
			w.sayOnce("notices", notify.Caveat(runtime.GOOS))
		}
		if w.paused[written.Name] == nil {
			w.paused[written.Name] = &pauses{}
		}
		r := newRule(ctx, written, w.Options, w.paused[written.Name])
		w.rules = append(w.rules, r)
		w.workers.Go(func() { r.work(r.working) })
	}
	for _, r := range old {
		r.retire()
	}
}
