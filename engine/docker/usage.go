package docker

import (
	"context"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// sample is a container's latest usage, and when it was last asked for.
type sample struct {
	model.ContainerUsage
	asked time.Time
}

// Measure sets the Usage of each container. With any patience it reads that afresh, and waits for at most so long.
// With none it gives the latest, and reads again now and then.
func (e *Engines) Measure(containers []*model.Container, patience time.Duration) {
	afresh := patience > 0
	due := e.dueSamples(containers, afresh)
	done := make(chan struct{})
	go func() {
		defer close(done)
		var all errgroup.Group
		all.SetLimit(atOnce)
		for _, c := range due {
			all.Go(func() error { return e.sample(c) })
		}
		_ = all.Wait() // a sample that fails leaves the one before, which says how old it is
	}()
	if afresh {
		select {
		case <-done:
		case <-time.After(patience):
		}
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, c := range containers {
		c.Usage = e.samples[c.ID].ContainerUsage
		switch {
		case c.Usage.Memory == 0 && c.Monitor != nil:
			c.Usage = usageOfProcesses(c)
		case c.Usage.Read == 0:
			c.Usage = estimateMemory(c)
		}
	}
}

func (e *Engines) dueSamples(containers []*model.Container, afresh bool) (due []model.ContainerFacts) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	maps.DeleteFunc(e.samples, func(_ string, s sample) bool { return time.Since(s.asked) > followedFor })
	for _, c := range containers {
		if s := e.samples[c.ID]; afresh || time.Since(s.asked) > staleAfter {
			due, e.samples[c.ID] = append(due, c.ContainerFacts), sample{s.ContainerUsage, time.Now()}
		}
	}
	return due
}

func (e *Engines) sample(c model.ContainerFacts) error {
	s := e.source(c.Engine)
	if s == nil {
		return errGone
	}
	ctx, cancel := context.WithTimeout(s.ctx, answerTime)
	defer cancel()
	usage, err := s.usage(ctx, c.ID)
	if err != nil {
		return err
	}
	i, err := s.inspect(ctx, c.ID) // no event that is followed tells of an exec
	if err != nil {
		return err
	}
	usage.Execs, usage.Read = len(i.ExecIDs), proctable.Awake()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.samples[c.ID] = sample{usage, time.Now()}
	return nil
}

// usageOfProcesses stands in for a Podman that has no service to ask.
func usageOfProcesses(c *model.Container) (usage model.ContainerUsage) {
	for n := range c.Monitor.Tree() {
		usage.Memory += n.Memory
		usage.CPU += n.CPUClock()
	}
	if c.Init == nil {
		return usage
	}
	var err error
	if usage.Sent, usage.Received, err = proctable.NetworkBytes(c.Init.PID); err == nil {
		usage.Read = proctable.Awake()
	}
	return usage
}

// estimateMemory stands in for a sample that has yet to arrive.
func estimateMemory(c *model.Container) model.ContainerUsage {
	usage := model.ContainerUsage{IsEstimate: true}
	if c.Init == nil {
		return usage
	}
	for n := range c.Init.Tree() {
		usage.Memory += n.RSS
	}
	return usage
}
