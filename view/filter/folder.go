package filter

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/view"
)

// folder is the value of dir:, which may hold stars.
type folder struct {
	// written is as it was typed, and here is the absolute path that this means on this machine.
	written, here      string
	isRelative, inHome bool
}

func parseFolder(written string) (folder, error) {
	f := folder{written: written}
	path, inHome := strings.CutPrefix(written+"/", "~/")
	switch {
	case inHome && !filepath.IsAbs(os.Getenv("HOME")):
		return f, fmt.Errorf("HOME is not set, so %q names no folder", written)
	case inHome:
		f.inHome = true
		path = filepath.Join(os.Getenv("HOME"), path)
	case strings.HasPrefix(written, "~"):
		return f, fmt.Errorf("only ~/ stands for a home; write %q in full", written)
	case strings.HasPrefix(written, "*"): // which can stand for all that is above
		f.here = strings.TrimSuffix(written, "/")
		return f, nil
	default:
		f.isRelative = !filepath.IsAbs(written)
	}
	path, err := filepath.Abs(path)
	f.here = RealPath(path)
	if at := strings.IndexAny(written, shellMarks); at >= 0 && !exists(f.here) {
		return f, fmt.Errorf("there is no folder %q, and %c is not expanded here; only ~/ and * are", written, written[at])
	}
	return f, err
}

// shellMarks start what a shell would have expanded, had it not been in quotes.
const shellMarks = "${?"

// diskPatience is for a folder on a mount that hangs.
const diskPatience = 100 * time.Millisecond

func exists(path string) bool {
	_, err := reserve.Try(diskPatience, func() (os.FileInfo, error) { return os.Stat(path) })
	return err == nil
}

// RealPath follows the links in as much of a path as exists, since the kernel names a working directory by its real path.
func RealPath(path string) string {
	const longest = 4096
	resolved, _ := reserve.Within(diskPatience, func() string {
		for existing := path; len(existing) > 1 && len(path) <= longest; existing = filepath.Dir(existing) {
			if target, err := filepath.EvalSymlinks(existing); err == nil {
				return target + path[len(existing):]
			}
		}
		return ""
	})
	return cmp.Or(resolved, path)
}

// on returns the path that it means on a host.
func (f folder) on(l *view.Listing, host string) string {
	switch {
	case len(l.Hosts) == 0 || host == view.Local:
		return f.here
	case f.inHome:
		return filepath.Join(l.On(host).Home, strings.TrimPrefix(f.written, "~"))
	}
	return filepath.Clean(f.written)
}

// check refuses a folder that has no meaning on some far host.
func (f folder) check(l *view.Listing) error {
	hosts := l.Hosts
	if len(hosts) == 0 {
		hosts = []view.Host{l.On(cmp.Or(l.Host, view.Local))}
	}
	for _, h := range hosts {
		switch {
		case h.Name == view.Local || !h.Answers:
		case f.isRelative:
			return view.Refuse("dir:%s is a relative path, which means nothing on %s; start it with / or ~/", f.written, h.Name)
		case f.inHome && h.Home == "" && len(l.Hosts) > 0:
			return view.Refuse("%s does not say where its home is; write dir:%s in full", h.Name, f.written)
		}
	}
	return nil
}

// holdsFolder reports whether a working directory is at or below a path, also if it has been removed.
func holdsFolder(path, cwd string) bool {
	cwd = strings.TrimSuffix(cwd, " (deleted)")
	return cwd != "" && fitsStars(strings.TrimSuffix(path, "/")+"/*", cwd+"/")
}
