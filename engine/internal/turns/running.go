package turns

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/proctable"
)

// searchEvery spaces out the searches that find nothing: there may be a folder for every session there ever was.
const searchEvery = 5 * time.Second

// running is an agents.Running, with what is kept of it between reads.
type running struct {
	reader *Reader
	home   agents.Folder
	core   *proctable.Process
	clock  proctable.Clock
	// marked finds MarkedSessions. It is set only during a read, since it holds a whole table.
	marked func() []string
	logs   map[string]*eventLog
	// converted keeps each wall time where it first fell on the boot clock, so that a later step of the wall clock moves no turn.
	converted map[int64]time.Duration
	searches  map[string]search
	derived   map[[2]string]derived
	// hooksTell, once set, says whether its hooks tell of prompts for permission.
	hooksTell *bool
	// said is its latest status, which it was first seen to have at saidSince; that is 0 unless it was seen to say something else before.
	said      string
	saidSince time.Duration
	reading   atomic.Bool
}

type derived struct {
	file  os.FileInfo
	value string
}

type search struct {
	found string
	at    time.Duration
}

func (a *running) Core() *proctable.Process { return a.core }
func (a *running) Clock() proctable.Clock   { return a.clock }
func (a *running) OpenFiles() []string      { return a.reader.OpenFiles(a.core.PID) }

func (a *running) Cwd() string { return a.reader.Cwd(a.core.PID) }

func (a *running) MarkedSessions() []string { return a.marked() }

func (a *running) Changed(path string) time.Duration {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return a.PromptAt(info.ModTime())
}

// Home goes by the agent's own environment, if that can be read.
func (a *running) Home() string {
	get := a.core.Places.Get
	if a.core.Places == "" && a.core.UID == os.Geteuid() {
		get = os.Getenv
	}
	home := a.home.Path(get)
	if !filepath.IsAbs(home) {
		return filepath.Join("/", a.Cwd(), home)
	}
	return home
}

func (a *running) Read(path string) []byte {
	content, _, _ := files.Read(path, firstWindow)
	return files.UTF8(content)
}

func (a *running) ReadEnd(path string) (end []byte, whole bool) {
	file, info, err := files.Open(path)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	end = make([]byte, min(info.Size(), firstWindow))
	n, _ := file.ReadAt(end, info.Size()-int64(len(end)))
	return end[:n], info.Size() <= firstWindow
}

func (a *running) Derive(path, topic string, from func([]byte) string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	key := [2]string{path, topic}
	if was := a.derived[key]; was.file == nil || was.file.Size() != info.Size() || !was.file.ModTime().Equal(info.ModTime()) {
		if len(a.derived) > 256 || a.derived == nil {
			a.derived = map[[2]string]derived{}
		}
		end, _ := a.ReadEnd(path)
		a.derived[key] = derived{info, from(end)}
	}
	return a.derived[key].value
}

// Newest keeps to what it found for as long as that exists.
func (a *running) Newest(folder, pattern string) string {
	key := filepath.Join(folder, pattern)
	last, searched := a.searches[key]
	if _, err := os.Stat(last.found); err == nil || (searched && last.found == "" && a.clock.Now-last.at < searchEvery) {
		return last.found
	}
	last = search{at: a.clock.Now}
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		newest := a.clock.ToWall(a.core.Started - agents.FileSlack) // an older file is an earlier holder's of the pid
		names, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, name := range names {
			if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.ModTime().After(newest) {
				last.found, newest = filepath.Join(folder, name), info.ModTime()
			}
		}
	}
	a.searches[key] = last
	return last.found
}

// PromptAt has no use for a time from the future.
func (a *running) PromptAt(wall time.Time) time.Duration {
	start, known := a.converted[wall.UnixNano()]
	if !known {
		// The file is read after the clocks, so it may be a little ahead of them.
		start = a.clock.ToBoot(wall)
		if wall.Unix() <= 0 || start > a.clock.Now+2*patience {
			return 0
		}
		if len(a.converted) > 256 {
			clear(a.converted)
		}
		a.converted[wall.UnixNano()] = start
	}
	return start
}
