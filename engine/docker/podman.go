package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/model"
)

// command reaches a Podman that has no service, through its command. It knows containers by their monitors.
type command struct {
	monitored atomic.Pointer[map[string]string]
	// fetched has inspections that have yet to be taken, by id.
	fetched sync.Map
}

func (*command) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, podman, args...)
	cmd.WaitDelay = 100 * time.Millisecond
	output, err := cmd.Output()
	if failure, failed := errors.AsType[*exec.ExitError](err); failed && ctx.Err() == nil {
		if strings.Contains(string(failure.Stderr), "no such container") {
			return output, errGone
		}
		return output, fmt.Errorf("%.200s", strings.TrimSpace(string(failure.Stderr)))
	}
	return output, errors.Join(ctx.Err(), err)
}

func (*command) ping(context.Context) error { return nil }

func (c *command) list(context.Context) (map[string]string, error) { return *c.monitored.Load(), nil }

// prefetch inspects many in one command, since each takes a while to start.
func (c *command) prefetch(ctx context.Context, ids []string) {
	var all []inspection
	output, _ := c.run(ctx, append([]string{"container", "inspect"}, ids...)...)
	_ = json.Unmarshal(output, &all)
	for _, i := range all {
		c.fetched.Store(i.ID, i)
	}
}

func (c *command) inspect(ctx context.Context, id string) (inspection, error) {
	if i, isFetched := c.fetched.LoadAndDelete(id); isFetched {
		return i.(inspection), nil
	}
	var one [1]inspection
	output, err := c.run(ctx, "container", "inspect", id)
	if err == nil {
		err = json.Unmarshal(output, &one)
	}
	return one[0], err
}

// usage would take a command for each sample. The container's processes stand in for it.
func (*command) usage(context.Context, string) (model.ContainerUsage, error) {
	return model.ContainerUsage{}, errors.ErrUnsupported
}

func (c *command) stop(ctx context.Context, id string, seconds int) error {
	_, err := c.run(ctx, "container", "stop", "--time", strconv.Itoa(seconds), id)
	return err
}

// noteMonitored makes a refresh due if Podman's monitors have changed.
func (s *source) noteMonitored(monitored map[string]string) {
	was := s.backend.(*command).monitored.Swap(&monitored)
	if was != nil && !maps.Equal(*was, monitored) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.asked = time.Now().Add(-followedFor)
	}
}
