// Package files reads and writes files in places that others control.
//
// Its one rule: it does their owners no harm, nor they to it. Only regular files
// are read, and only so much of them; and what root makes in a user's folder is that user's.
package files

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrIrregular is the error for a FIFO, a device or a folder.
var ErrIrregular = errors.New("it is not a regular file")

// Open opens a regular file for reading.
func Open(path string) (*os.File, fs.FileInfo, error) {
	// Checked before, since opening a device can act on it; and after, since the path can change.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, ErrIrregular
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil, errors.Join(ErrIrregular, file.Close())
	}
	return file, info, nil
}

// Read returns at most limit bytes from the start of a regular file.
func Read(path string, limit int64) ([]byte, fs.FileInfo, error) {
	file, info, err := Open(path)
	if err != nil {
		return nil, nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, limit))
	return content, info, errors.Join(err, file.Close())
}

// Absent reports whether an error means that there is no such file.
func Absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// UTF8 undoes what Windows editors add: a byte order mark, or UTF-16.
func UTF8(text []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text) // which replaces what it cannot decode
	return decoded
}
