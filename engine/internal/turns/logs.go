package turns

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/agents"
)

const (
	firstWindow = 64 << 10
	maxWindow   = 4 << 20
)

// eventLog is a place in a growing log, and the latest turn before it.
type eventLog struct {
	file  os.FileInfo
	end   int64
	start time.Time
	// says is by its latest event, which came at since and was about this.
	says, about string
	since       time.Time
	cwd, parent string
	// read is when it was last asked for.
	read time.Duration
}

// Follow reads what a log has gained, backwards and at most maxWindow of it. A
// turn start further back than that is missed, which errs towards live.
func (a *running) Follow(path string, d agents.Dialect) agents.Activity {
	file, info, err := files.Open(path)
	if err != nil {
		return agents.Activity{}
	}
	defer func() { _ = file.Close() }()
	log := a.logs[path]
	if log == nil || !os.SameFile(log.file, info) || info.Size() < log.file.Size() {
		log = &eventLog{}
		a.logs[path] = log
	}
	log.read = a.clock.Now
	if log.file != nil && info.Size() == log.file.Size() {
		return a.activity(log, d)
	}
	log.file = info
	if d.Folder != "" && log.cwd == "" {
		first, _, _ := bytes.Cut(a.Read(path), []byte("\n"))
		log.cwd = strings.Clone(gjson.GetBytes(first, d.Folder).Str)
		log.parent = strings.Clone(gjson.GetBytes(first, d.Parent).Str)
	}

	for window, floor := int64(firstWindow), log.end; window <= maxWindow; window *= 4 {
		from := max(floor, info.Size()-window)
		tail := make([]byte, info.Size()-from)
		n, _ := file.ReadAt(tail, from)
		tail = tail[:bytes.LastIndexByte(tail[:n], '\n')+1] // the last line may be half-written
		if len(tail) > 0 {
			log.end = from + int64(len(tail))
		}
		if log.scan(files.UTF8(tail), d) || from == floor {
			break
		}
	}
	return a.activity(log, d)
}

func (a *running) activity(log *eventLog, d agents.Dialect) agents.Activity {
	activity := agents.Activity{Prompted: a.PromptAt(log.start), Cwd: log.cwd, Parent: log.parent}
	if len(d.Idle) > 0 { // or it would be busy for ever
		activity.Says = log.says
		activity.For = log.about
		activity.Since = a.PromptAt(log.since)
	}
	return activity
}

// scan reads whole lines, last first, until it finds a turn start.
func (log *eventLog) scan(lines []byte, d agents.Dialect) (found bool) {
	types, said := slices.Concat([]string{d.Start}, d.Busy, d.Idle, d.Waiting), false
	for len(lines) > 0 && !found {
		cut := bytes.LastIndexByte(lines[:len(lines)-1], '\n') + 1
		line := lines[cut:]
		lines = lines[:cut]
		mayMatter := slices.ContainsFunc(types, func(t string) bool { return bytes.Contains(line, []byte(t)) })
		if !mayMatter || !json.Valid(line) { // gjson's check has no bound on depth
			continue
		}
		event := gjson.GetBytes(line, d.Field).Str
		if !slices.Contains(types, event) {
			continue
		}
		if d.Subagent != "" && gjson.GetBytes(line, d.Subagent).Str != "" && (event == d.Start || slices.Contains(d.Idle, event)) {
			continue
		}
		at, err := time.Parse(time.RFC3339, gjson.GetBytes(line, "timestamp").Str)
		if !said {
			log.hear(event, line, at, d)
			said = true
		}
		if event == d.Start && err == nil {
			log.start, found = at, true
		}
	}
	return found
}

func (log *eventLog) hear(event string, line []byte, at time.Time, d agents.Dialect) {
	says := agents.Busy
	log.about = ""
	switch {
	case slices.Contains(d.Idle, event) || (d.Cancelled != "" && bytes.Contains(line, []byte(d.Cancelled))):
		says = agents.Idle
	case slices.Contains(d.Waiting, event):
		says = agents.Waiting
		for _, path := range d.About {
			log.about = text.Join(": ", log.about, gjson.GetBytes(line, path).Str)
		}
		log.about = agents.Request(log.about)
	case d.Waiting == nil:
		says = agents.MidTurn
	}
	if says != log.says || says != agents.Busy {
		log.says, log.since = says, at
	}
}
