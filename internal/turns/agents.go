package turns

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/model"
)

const (
	// fileSlack allows for coarse file times when a file seems older than its agent.
	fileSlack = 2 * time.Second
	// startupSlack is the longest that an agent takes from its start to noting the time.
	startupSlack = 30 * time.Second
)

// claude reads sessions/PID.json, which outlives a SIGKILL and so may be an earlier holder's of the pid.
func (a *agent) claude() (status model.Status) {
	content, _, _ := files.Read(filepath.Join(a.home("CLAUDE_CONFIG_DIR", ".claude"), "sessions", strconv.Itoa(a.PID)+".json"), firstWindow)
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if !gjson.ValidBytes(content) {
		return status
	}
	file := gjson.ParseBytes(content)
	startedAt, promptedAt := time.UnixMilli(file.Get("startedAt").Int()), file.Get("promptedAt")
	if ticks, err := strconv.ParseUint(file.Get("procStart").String(), 10, 64); err == nil {
		if ticks != a.Start {
			return status
		}
	} else if lag := a.clock.ToBoot(startedAt) - a.Started; lag < -fileSlack || lag > startupSlack {
		return status
	}

	if id := file.Get("sessionId").Str; id != "" {
		status.Sessions = []string{id}
	}
	status.Says = map[string]string{"busy": busy, "idle": idle, "shell": idle, "waiting": "waiting for you"}[file.Get("status").Str]
	if promptedAt.Type != gjson.Number {
		return status
	}
	prompted := time.UnixMilli(promptedAt.Int())
	status.Turn = a.turnAt(prompted)
	// The file's two times also place the prompt from the agent's start, a little
	// early. A far later result means that the wall clock has since stepped back.
	if early := a.Started + prompted.Sub(startedAt); file.Get("startedAt").Exists() && early <= a.clock.Now {
		if status.Turn.Source == "" || status.Turn.Start > early+startupSlack {
			status.Turn = model.Turn{Start: early, Source: model.SourceStatus}
		}
	}
	return status
}

var codexDialect = dialect{field: "payload.type", start: "task_started", idle: []string{"task_complete", "turn_aborted"}}

// codex reads the rollouts that the agent holds open, one a thread, wherever CODEX_HOME puts them.
func (a *agent) codex(open []string) model.Status {
	const idLength = len("01a2ab8f-04e7-7cf2-aaee-8c0bbebf3516")
	status := model.Status{Threads: map[string]model.Activity{}}
	for _, path := range open {
		name, isLog := strings.CutSuffix(filepath.Base(path), ".jsonl")
		if isLog && strings.HasPrefix(name, "rollout-") && len(name) > idLength {
			status.Threads[name[len(name)-idLength:]] = a.follow(path, codexDialect)
		}
	}
	maps.DeleteFunc(a.logs, func(path string, _ *eventLog) bool { return !slices.Contains(open, path) })
	status.Sessions = slices.Sorted(maps.Keys(status.Threads))
	return status
}

// Copilot's assistant.turn_start comes with each call to the model, so it says only "busy".
var copilotDialect = dialect{field: "type", start: "user.message", busy: []string{"assistant.turn_start"}, idle: []string{"assistant.turn_end"}}

// copilot reads the events of the session in which the agent holds a lock.
func (a *agent) copilot() (status model.Status) {
	const searchEvery = 5 * time.Second // there is a folder for every session there ever was
	if _, err := os.Stat(a.lock); err != nil && (a.lock != "" || a.searched == 0 || a.clock.Now-a.searched > searchEvery) {
		a.lock, a.searched = a.findLock(), a.clock.Now
		clear(a.logs)
	}
	if a.lock != "" {
		session := filepath.Dir(a.lock)
		status.Sessions = []string{filepath.Base(session)}
		status.Activity = a.follow(filepath.Join(session, "events.jsonl"), copilotDialect)
	}
	return status
}

func (a *agent) findLock() (lock string) {
	dir := filepath.Join(a.home("COPILOT_HOME", ".copilot"), "session-state")
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return ""
	}
	sessions, _ := os.ReadDir(dir)
	newest := a.clock.ToWall(a.Started - fileSlack) // an older lock is an earlier holder's of the pid
	for _, session := range sessions {
		path := filepath.Join(dir, session.Name(), fmt.Sprintf("inuse.%d.lock", a.PID))
		if info, err := os.Stat(path); err == nil && info.ModTime().After(newest) {
			lock, newest = path, info.ModTime()
		}
	}
	return lock
}
