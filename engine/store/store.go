// Package store keeps what agtree stores between runs: members seen, turns
// that hooks recorded, and the log of stops.
//
// Its one rule: state that is damaged or cannot be written costs a warning,
// never a stop. It holds no environment and no command line.
package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/proctable"
)

const (
	version  = 1
	maxFile  = 16 << 20
	lockWait = 500 * time.Millisecond
	// diskWait is the longest that anything waits for the store, as on a dead network mount.
	diskWait = time.Second
)

var errNewer = errors.New("it was written by a newer agtree")

// Store is the state directory. A nil Store remembers nothing.
type Store struct {
	dir string
	// realm is the boot and PID namespace, which every stored identity belongs to.
	realm  string
	warn   func(error)
	warned *sync.Map
	// timed means that the caller bounds the wait for each read.
	timed bool
	// read is files.Read, unless a test stages a disk that hangs.
	read func(path string, limit int64) ([]byte, fs.FileInfo, error)
}

// Dir returns the state directory, which need not exist yet.
func Dir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "agtree"), nil
	}
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, ".local", "state", "agtree"), nil
	}
	return "", errors.New("neither XDG_STATE_HOME nor HOME is an absolute path")
}

// Open returns the user's store, or nil if there can be none. Each trouble goes
// to warn once, on any goroutine.
func Open(warn func(error)) *Store {
	dir, err := Dir()
	if err != nil {
		warn(fmt.Errorf("nothing will be remembered or logged: %w", err))
		return nil
	}
	realm, err := proctable.Realm()
	if err != nil {
		if !errors.Is(err, proctable.ErrUnsupported) {
			warn(fmt.Errorf("nothing will be remembered or logged: %w", err))
		}
		return nil
	}
	return &Store{dir: dir, realm: realm, warn: warn, warned: &sync.Map{}, read: files.Read}
}

// Check reports whether the store can be written.
func (s *Store) Check() error { return s.locked(func() error { return nil }) }

func (s *Store) complain(topic string, err error) {
	if _, told := s.warned.LoadOrStore(topic, true); !told {
		s.warn(fmt.Errorf("%s: %w", topic, err))
	}
}

// envelope is the shape of every file.
type envelope struct {
	Version int    `json:"version"`
	Realm   string `json:"realm"`
	Data    any    `json:"data"`
}

// load reads a file into data, and reports whether it did. An absent file is no trouble.
func (s *Store) load(name string, data any) (ok bool, err error) {
	path := filepath.Join(s.dir, name)
	if err = s.decode(path, data); files.Absent(err) {
		return false, nil
	}
	if err != nil {
		s.complain("ignoring "+path, err)
	}
	return err == nil, err
}

// inTime abandons what takes longer than diskWait, to finish by itself if it ever can.
func inTime(do func() error) error {
	_, err := reserve.Try(diskWait, func() (any, error) { return nil, do() })
	return err
}

// untimed returns the store for a caller that is under inTime already: a second wait would need a second thread.
func (s *Store) untimed() *Store {
	inner := *s
	inner.timed = true
	return &inner
}

func (s *Store) readInTime(path string) ([]byte, error) {
	read := func() ([]byte, error) {
		content, _, err := s.read(path, maxFile)
		return content, err
	}
	if s.timed {
		return read()
	}
	return reserve.Try(diskWait, read)
}

func (s *Store) decode(path string, data any) error {
	content, err := s.readInTime(path)
	if err != nil {
		return err
	}
	e := envelope{Data: data}
	switch err := json.Unmarshal(files.UTF8(content), &e); {
	case e.Version > version:
		return errNewer
	case err != nil:
		return fmt.Errorf("it is damaged: %w", err)
	case e.Version != version:
		return errors.New("it is damaged: it has no version")
	}
	return nil
}

// save replaces a file atomically. A new one pushes out the oldest beyond keep in its folder.
func (s *Store) save(name string, data any, keep int) error {
	path := filepath.Join(s.dir, name)
	dir := filepath.Dir(path)
	content, err := json.Marshal(envelope{version, s.realm, data})
	if err != nil {
		return err
	}
	if _, err := os.Lstat(path); err != nil {
		if err := files.MakeFolder(dir); err != nil {
			return err
		}
		prune(dir, keep-1)
	}
	if strings.Contains(name, s.realm) {
		return files.WriteForThisBoot(path, content, 0o600)
	}
	return files.Write(path, content, 0o600)
}

func prune(dir string, keep int) {
	entries, _ := os.ReadDir(dir)
	if len(entries) <= keep {
		return
	}
	var infos []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortStableFunc(infos, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, old := range infos[:max(0, len(infos)-keep)] {
		_ = os.Remove(filepath.Join(dir, old.Name()))
	}
}
