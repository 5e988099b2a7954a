package actions

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
)

// ReadPIDFile returns the target that a pid file names on its first line that is not blank.
func ReadPIDFile(path string) (Target, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not block
	if errors.Is(err, os.ErrNotExist) {
		return Target{}, notFound("there is no pid file %s", path)
	} else if err != nil {
		return Target{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return Target{}, err
	} else if !info.Mode().IsRegular() {
		return Target{}, refuse("the pid file %s is not a regular file", path)
	}
	content, err := io.ReadAll(io.LimitReader(file, 64<<10))
	if err != nil {
		return Target{}, err
	}
	t, err := parsePIDFile(path, content)
	t.file, t.written = path, info.ModTime()
	return t, err
}

func parsePIDFile(path string, content []byte) (Target, error) {
	if bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
		content = bytes.ReplaceAll(content[2:], []byte{0}, nil) // UTF-16, as PowerShell writes: digits and zeros
	}
	line := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	if line == "" {
		return Target{}, refuse("the pid file %s is empty", path)
	}
	t, err := ParseTarget(line)
	switch {
	case errors.Is(err, ErrRefused):
		return Target{}, fmt.Errorf("%w (from the pid file %s)", err, path)
	case err != nil || t.id.PID == 0:
		return Target{}, refuse("the pid file %s is corrupt: its first line is %.40q, not a pid", path, line)
	}
	return t, nil
}
