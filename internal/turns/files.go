package turns

import (
	"bytes"
	"os"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/model"
)

const (
	firstWindow = 64 << 10
	maxWindow   = 4 << 20
)

// dialect is how one agent's JSONL log marks its turns.
type dialect struct {
	// field is the path of an event's type; the other fields are its values.
	field      string
	start      string
	busy, idle []string
}

// eventLog is a place in a growing log, and the latest turn before it.
type eventLog struct {
	file  os.FileInfo
	end   int64
	start time.Time
	says  string
}

// follow reads what a log has gained, backwards and at most maxWindow of it. A
// turn start further back than that is missed, which errs towards live.
func (a *agent) follow(path string, d dialect) model.Activity {
	file, info, err := files.Open(path)
	if err != nil {
		return model.Activity{}
	}
	defer func() { _ = file.Close() }()
	log := a.logs[path]
	if log == nil || !os.SameFile(log.file, info) || info.Size() < log.file.Size() {
		log = &eventLog{}
		a.logs[path] = log
	} else if info.Size() == log.file.Size() {
		return model.Activity{Turn: a.turnAt(log.start), Says: log.says}
	}
	log.file = info

	for window, floor := int64(firstWindow), log.end; window <= maxWindow; window *= 4 {
		from := max(floor, info.Size()-window)
		tail := make([]byte, info.Size()-from)
		n, _ := file.ReadAt(tail, from)
		tail = tail[:bytes.LastIndexByte(tail[:n], '\n')+1] // the last line may be half-written
		if len(tail) > 0 {
			log.end = from + int64(len(tail))
		}
		if log.scan(tail, d) || from == floor {
			break
		}
	}
	return model.Activity{Turn: a.turnAt(log.start), Says: log.says}
}

// scan reads whole lines, last first, until it finds a turn start.
func (log *eventLog) scan(lines []byte, d dialect) (found bool) {
	types, said := slices.Concat([]string{d.start}, d.busy, d.idle), false
	for len(lines) > 0 && !found {
		cut := bytes.LastIndexByte(lines[:len(lines)-1], '\n') + 1
		line := lines[cut:]
		lines = lines[:cut]
		if !slices.ContainsFunc(types, func(t string) bool { return bytes.Contains(line, []byte(t)) }) || !gjson.ValidBytes(line) {
			continue
		}
		event := gjson.GetBytes(line, d.field).Str
		if !slices.Contains(types, event) {
			continue
		}
		if !said {
			if log.says, said = busy, true; slices.Contains(d.idle, event) {
				log.says = idle
			}
		}
		if at, err := time.Parse(time.RFC3339, gjson.GetBytes(line, "timestamp").Str); event == d.start && err == nil {
			log.start, found = at, true
		}
	}
	return found
}
