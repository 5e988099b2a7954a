package actions

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/view"
)

// ReadPIDFile returns the target that a pid file names on its first line that is not blank.
func ReadPIDFile(path string) (Target, error) {
	content, info, err := files.Read(path, 64<<10)
	switch {
	case files.Absent(err):
		return Target{}, view.NotFound("there is no pid file %s", path)
	case errors.Is(err, files.ErrIrregular):
		return Target{}, view.Refuse("the pid file %s is not a regular file", path)
	case err != nil:
		return Target{}, err
	}
	t, err := parsePIDFile(path, content)
	t.file, t.written = path, info.ModTime()
	return t, err
}

func parsePIDFile(path string, content []byte) (Target, error) {
	line := strings.TrimSpace(string(files.UTF8(content)))
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	if line == "" {
		return Target{}, view.Refuse("the pid file %s is empty", path)
	}
	t, err := ParseTarget(line)
	switch {
	case errors.Is(err, view.ErrRefused):
		return Target{}, fmt.Errorf("%w (from the pid file %s)", err, path)
	case err != nil || t.id.PID == 0 || t.leftOf:
		return Target{}, view.Refuse("the pid file %s is corrupt: its first line is %.40q, not a pid", path, line)
	}
	return t, nil
}
