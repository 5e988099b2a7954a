package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/agtree/agtree/internal/files"
)

// openLock returns a lock file that is ready to be tried.
func (s *Store) openLock(name string) (*flock.Flock, error) {
	path := filepath.Join(s.dir, name)
	if err := files.MakeFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := files.Create(path, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	return flock.New(file.Name(), flock.SetFlag(os.O_RDWR|syscall.O_NONBLOCK)), file.Close()
}

// locked runs a read-modify-write apart from other agtrees. It gives up on a
// holder that has been stopped, rather than hang with it.
func (s *Store) locked(do func() error) error { return s.lockedBy("lock", do) }

func (s *Store) lockedBy(name string, do func() error) error {
	lock, err := s.openLock(name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Close() }()
	return do()
}

// Lead is the lock that the one watcher which applies rules holds, until it closes that or exits.
type Lead struct{ *flock.Flock }

// Lead takes that lock, if no other watcher has it.
func (s *Store) Lead() (*Lead, error) {
	if s == nil {
		return nil, errNoStore
	}
	lock, err := s.openLock(filepath.Join("watch", s.realm+".lock"))
	if err != nil {
		return nil, err
	}
	if isLocked, _ := lock.TryLock(); !isLocked {
		return nil, errors.New("another `agtree watch` is running")
	}
	_ = os.Chtimes(lock.Path(), time.Time{}, time.Now())
	prune(filepath.Dir(lock.Path()), keepRealms)
	return &Lead{lock}, nil
}

// IsInPlace is false once the lock's file has been deleted, so that another watcher would not see it.
func (l *Lead) IsInPlace() bool {
	info, err := l.Stat()
	return err != nil || info.Sys().(*syscall.Stat_t).Nlink > 0
}
