package history

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/files"
)

const (
	// nameLayout makes files sort by when they were begun.
	nameLayout = "20060102T150405.000000000Z"
	suffix     = ".jsonl"
	// A file is at most a share of the bounds, so that dropping the oldest loses little.
	filesInBounds = 16
)

// Bounds are how much history is kept. An Age of 0 keeps none.
type Bounds struct {
	Age  time.Duration `json:"age_ns"`
	Size int64         `json:"size"`
}

// Append adds lines to the files of a folder, and drops the files that are beyond the bounds.
// With an error it returns the lines that it has not written. Its callers must take turns.
func Append(dir string, lines []byte, bounds Bounds) (unwritten []byte, _ error) {
	most := int(bounds.Size / filesInBounds)
	for len(lines) > 0 {
		chunk := lines
		if len(chunk) > most {
			chunk = chunk[:most+bytes.IndexByte(chunk[most-1:], '\n')]
		}
		path := newestFile(dir)
		if !canGrow(path, int64(most-len(chunk)), min(bounds.Age/filesInBounds, 24*time.Hour)) {
			path = filepath.Join(dir, time.Now().UTC().Format(nameLayout)+suffix)
			prune(dir, bounds.Age, bounds.Size-int64(max(most, len(chunk))))
		}
		if err := appendWhole(path, chunk); err != nil {
			return lines, err
		}
		lines = lines[len(chunk):]
	}
	return nil, nil
}

// newestFile passes over one from the future, as after the clock was set back.
func newestFile(dir string) string {
	entries, _ := os.ReadDir(dir)
	now := time.Now().UTC().Format(nameLayout) + suffix
	for _, entry := range slices.Backward(entries) {
		if strings.HasSuffix(entry.Name(), suffix) && entry.Name() <= now {
			return filepath.Join(dir, entry.Name())
		}
	}
	return ""
}

// canGrow reports whether a file is within a size and an age, and does not end in a torn line.
func canGrow(path string, size int64, age time.Duration) bool {
	begun, err := time.Parse(nameLayout+suffix, filepath.Base(path))
	if err != nil || time.Since(begun) > age {
		return false
	}
	file, info, err := files.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	last := []byte{'\n'}
	_, _ = file.ReadAt(last, max(info.Size()-1, 0))
	return info.Size() <= size && last[0] == '\n'
}

// appendWhole writes all of a chunk or none.
func appendWhole(path string, chunk []byte) error {
	if err := files.MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := files.Create(path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	before, _ := file.Seek(0, io.SeekEnd)
	if _, err = file.Write(chunk); err != nil {
		_ = file.Truncate(before)
	}
	return errors.Join(err, file.Close())
}

func prune(dir string, age time.Duration, room int64) {
	const block = 1 << 10 // so that empty files count too
	entries, _ := os.ReadDir(dir)
	for _, entry := range slices.Backward(entries) {
		info, err := entry.Info()
		if err != nil || !strings.HasSuffix(entry.Name(), suffix) {
			continue
		}
		room -= max(info.Size(), block)
		if room < 0 || time.Since(info.ModTime()) > age {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
