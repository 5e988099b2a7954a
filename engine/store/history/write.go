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

const suffix = ".jsonl"

// Writer appends records to the files of a folder. It is for one goroutine.
type Writer struct {
	Dir string
	// unwritten waits for room on the disk.
	unwritten []byte
	// path is the file that is being added to, since opened; it has size bytes.
	path   string
	opened time.Time
	size   int64
}

// Write adds lines, and drops the files that are older than an age or beyond a size. What cannot be written now is kept for the next call.
func (w *Writer) Write(lines []byte, age time.Duration, bound int64) error {
	w.unwritten = append(w.unwritten, lines...)
	if age == 0 {
		w.unwritten = nil
	} else if over := len(w.unwritten) - mostUnwritten; over > 0 {
		_, w.unwritten, _ = bytes.Cut(w.unwritten[over:], []byte("\n"))
	}
	for len(w.unwritten) > 0 {
		chunk, most := w.unwritten, int(bound/filesInBound)
		if len(chunk) > most {
			chunk = chunk[:most+bytes.IndexByte(chunk[most-1:], '\n')]
		}
		if w.path == "" || w.size+int64(len(chunk)) > int64(most) || time.Since(w.opened) > min(age/filesInBound, 24*time.Hour) {
			w.opened, w.size = time.Now(), 0
			w.path = filepath.Join(w.Dir, w.opened.UTC().Format("20060102T150405.000000000Z")+suffix)
			w.prune(age, bound-int64(max(most, len(chunk))))
		}
		if err := w.append(chunk); err != nil {
			return err
		}
		w.unwritten = w.unwritten[len(chunk):]
	}
	w.unwritten = nil
	return nil
}

// append writes all of a chunk or none.
func (w *Writer) append(chunk []byte) error {
	if err := files.MakeFolder(w.Dir); err != nil {
		return err
	}
	file, err := files.Create(w.path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	before, _ := file.Seek(0, io.SeekEnd)
	if _, err = file.Write(chunk); err != nil {
		_ = file.Truncate(before)
	} else {
		w.size = before + int64(len(chunk))
	}
	return errors.Join(err, file.Close())
}

func (w *Writer) prune(age time.Duration, room int64) {
	const block = 1 << 10 // so that empty files count too
	entries, _ := os.ReadDir(w.Dir)
	for _, entry := range slices.Backward(entries) {
		info, err := entry.Info()
		if err != nil || !strings.HasSuffix(entry.Name(), suffix) {
			continue
		}
		room -= max(info.Size(), block)
		if room < 0 || time.Since(info.ModTime()) > age {
			_ = os.Remove(filepath.Join(w.Dir, entry.Name()))
		}
	}
}
