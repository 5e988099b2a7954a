//go:build !linux

package proctable

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// RemovedFolder returns the path that a process's working directory had, if nothing is there now, or else "". It may block.
func RemovedFolder(pid int) string {
	folder := Cwd(pid)
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return folder
}

// HasLostProgram cannot be told on this system.
func HasLostProgram(int) bool { return false }

// AsSeenBy returns a path by which we reach the file that a process would open by this one.
func AsSeenBy(pid int, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(Cwd(pid), path)
}

// Written returns when a file was last written. It may block.
func Written(path string) (time.Time, error) {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}
