package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// MakeFolder makes a private folder, and those above it.
func MakeFolder(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := MakeFolder(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		if info, statErr := os.Stat(dir); statErr == nil && info.IsDir() {
			return nil
		}
		return err
	}
	made, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	return errors.Join(giveAway(made, filepath.Dir(dir)), made.Close())
}

// Write replaces a file in one atomic step.
func Write(path string, content []byte, mode fs.FileMode) error {
	return write(path, content, mode, (*renameio.PendingFile).CloseAtomicallyReplace)
}

// WriteForThisBoot is Write for a file that means nothing after a crash of the machine, and so waits for no disk.
func WriteForThisBoot(path string, content []byte, mode fs.FileMode) error {
	return write(path, content, mode, func(pending *renameio.PendingFile) error { return os.Rename(pending.Name(), path) })
}

func write(path string, content []byte, mode fs.FileMode, replace func(*renameio.PendingFile) error) error {
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if err := giveAway(pending.File, path); err != nil {
		return err
	}
	if _, err := pending.Write(content); err != nil {
		return err
	}
	return replace(pending)
}

// Create opens a private file, which it makes if there is none.
func Create(path string, flags int) (*os.File, error) {
	flags |= syscall.O_NONBLOCK | syscall.O_NOFOLLOW
	file, err := os.OpenFile(path, flags|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return os.OpenFile(path, flags, 0)
	}
	if err != nil {
		return nil, err
	}
	if err := giveAway(file, filepath.Dir(path)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// giveAway is for root with another user's HOME, as under sudo -E: what it makes
// goes to the owner of the nearest path, at or above a place, that is not root's.
func giveAway(file *os.File, place string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(place)); err == nil {
		place = filepath.Join(dir, filepath.Base(place))
	}
	if target, err := filepath.EvalSymlinks(place); err == nil {
		place = target
	}
	for ; place != filepath.Dir(place); place = filepath.Dir(place) {
		var owner syscall.Stat_t
		if syscall.Stat(place, &owner) != nil || owner.Uid == 0 {
			continue
		}
		if err := file.Chown(int(owner.Uid), int(owner.Gid)); !errors.Is(err, syscall.EINVAL) { // that owner is outside our user namespace
			return err
		}
	}
	return nil
}
