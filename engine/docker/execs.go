package docker

import (
	"context"
	"slices"
	"sync"

	"github.com/agtree/agtree/model"
)

// Execs returns the commands that `docker exec` has started and that still run, as far as the engines tell in time.
func (e *Engines) Execs() (execs []model.Exec) {
	e.mutex.Lock()
	sources := e.sorted()
	e.mutex.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), inspectTime)
	defer cancel()

	var all sync.WaitGroup
	var mutex sync.Mutex
	for _, s := range sources {
		for _, id := range s.answering() {
			all.Go(func() {
				found := s.execsIn(ctx, id)
				mutex.Lock()
				defer mutex.Unlock()
				execs = append(execs, found...)
			})
		}
	}
	all.Wait()
	slices.SortFunc(execs, func(a, b model.Exec) int { return a.PID - b.PID })
	return slices.CompactFunc(execs, func(a, b model.Exec) bool { // of an engine with two sockets
		return a.PID == b.PID && a.ContainerID == b.ContainerID && slices.Equal(a.Argv, b.Argv)
	})
}

// answering returns the running containers that can be asked about through the API.
func (s *source) answering() (ids []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.socket == "" || s.trouble != nil {
		return nil
	}
	for id, e := range s.containers {
		if e.failure == nil && !e.hasEnded && e.state != "created" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (s *source) execsIn(ctx context.Context, id string) (execs []model.Exec) {
	i, _ := s.inspectInTurn(ctx, id)
	for _, execID := range i.ExecIDs {
		if !fullID().MatchString(execID) {
			continue
		}
		exec, runs := s.backend.(*api).exec(ctx, execID)
		if runs && !i.isHealthCheck(exec.Argv) {
			exec.ContainerID = id
			execs = append(execs, exec)
		}
	}
	return execs
}
