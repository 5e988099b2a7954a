package proctable

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agtree/agtree/internal/text"
)

const (
	maxArgv    = 16 << 10
	maxEnviron = 2 << 20
	maxVar     = 4 << 10
)

// Details is what a process was started with. It is read once per exec, but for a
// stdin that was a pipe, and is never changed, so snapshots share it.
type Details struct {
	// Markers and Places hold only the variables named in Options.
	Markers, Places Vars
	// Tag is what its RLIMIT_LOCKS named when it was read, if anything.
	Tag ID
	// Known means that the command line was read. If not, the process had exited,
	// or the read is Stuck: it blocked or failed, and a later snapshot tries again.
	Known, Stuck bool
	// EnvironUnread means that its environment is denied, blocked or put off, which is not the same as unmarked.
	EnvironUnread bool
	// Withheld means that it is one of macOS's own programs, whose environment reads as empty.
	Withheld bool
	// HasPWD means that its environment shows a shell behind it, and so is neither cleared nor overwritten.
	HasPWD bool

	early   bool // read so soon after the start that the process may yet retitle itself
	partial bool // the read blocked after the command line
	putOff  bool // all but Argv, if even that, was left to the next refresh

	// UID ends the one cache line that each refresh reads of every process.
	UID  int
	Argv []string
	Exe  string
	// Stdin is a path, or starts with "pipe:" or "socket:". It is empty if unknown.
	Stdin string
	// Namespace is the PID namespace; 0 if unknown.
	Namespace uint64
	// EnvironSum is a digest of its variables without the markers. It tells two copies of a program that were set up differently.
	EnvironSum uint64
}

var (
	unread  = &Details{UID: -1}
	blocked = &Details{UID: -1, Stuck: true}
)

// IsPutOff reports whether a refresh has left most of them to the next one. Until then they are unknown.
func (d *Details) IsPutOff() bool { return d.putOff }

// OnPipe reports whether its stdin is a pipe or a socket.
func (d *Details) OnPipe() bool {
	return strings.HasPrefix(d.Stdin, "pipe:") || strings.HasPrefix(d.Stdin, "socket:")
}

// OnTerminal reports whether its stdin is a terminal, by the names of Linux or of macOS.
func (d *Details) OnTerminal() bool {
	return strings.HasPrefix(d.Stdin, "/dev/pts/") || strings.HasPrefix(d.Stdin, "/dev/tty")
}

// setStdin leaves the details that other snapshots share as they are.
func (p *Process) setStdin(link string) {
	p.Details = new(*p.Details)
	p.Stdin = link
}

// sharing returns details that nobody has seen yet, made of what they have in common with others: siblings are much alike.
func (d *Details) sharing(other *Details) *Details {
	if !d.Known {
		return d
	}
	isLike := keep(&d.Exe, other.Exe)+keep(&d.Stdin, other.Stdin)+keep(&d.Markers, other.Markers)+keep(&d.Places, other.Places) == 4
	hasSameOrigin := d.UID == other.UID && d.Namespace == other.Namespace && d.Tag == other.Tag && d.EnvironSum == other.EnvironSum
	if isLike && hasSameOrigin && slices.Equal(d.Argv, other.Argv) && d.flags() == other.flags() {
		return other
	}
	return d
}

// keep makes two equal strings one, and counts 1 if it did.
func keep[S ~string](own *S, other S) int {
	if *own != other {
		return 0
	}
	*own = other
	return 1
}

func (d *Details) flags() [8]bool {
	return [...]bool{d.Known, d.Stuck, d.EnvironUnread, d.Withheld, d.HasPWD, d.early, d.partial, d.putOff}
}

// Vars is a few environment variables, each as NAME=VALUE and a NUL.
type Vars string

// Get returns the value of a variable, or "".
func (v Vars) Get(name string) string {
	for rest := string(v); rest != ""; {
		var entry string
		entry, rest, _ = strings.Cut(rest, "\x00")
		if len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name {
			return entry[len(name)+1:]
		}
	}
	return ""
}

// use is what a variable is kept for. It can be both.
type use uint8

const (
	asMarker use = 1 << iota
	asPlace
)

// uses has the only variables that are kept, by name.
type uses map[string]use

func usesOf(markers, places []string) uses {
	all := uses{}
	for _, name := range markers {
		all[name] |= asMarker
	}
	for _, name := range places {
		all[name] |= asPlace
	}
	return all
}

// environSeed is new in each run, so that a digest says nothing outside it.
var environSeed = maphash.MakeSeed()

// takeEnvironment copies the wanted variables out of an environment block. The rest may be
// secret, and never leaves the read buffer.
func (d *Details) takeEnvironment(block []byte, wanted uses) {
	var markers, places []byte
	for entry := range bytes.SplitSeq(block, []byte{0}) {
		end := bytes.IndexByte(entry, '=')
		if end < 0 {
			continue
		}
		use := wanted[string(entry[:end])]
		if use&asMarker == 0 {
			d.EnvironSum += maphash.Bytes(environSeed, entry) // a sum, since the order of the variables does not matter
		}
		d.HasPWD = d.HasPWD || string(entry[:end]) == "PWD"
		if len(entry) > maxVar {
			continue
		}
		if use&asMarker != 0 {
			markers = append(append(markers, entry...), 0)
		}
		if use&asPlace != 0 {
			places = append(append(places, entry...), 0)
		}
	}
	d.Markers, d.Places = Vars(markers), Vars(places)
}

func splitArgv(block []byte) []string {
	// A process that retitles itself pads the old argv with NULs.
	block = bytes.TrimRight(block[:min(len(block), maxArgv)], "\x00")
	if len(block) == 0 {
		return nil
	}
	return strings.Split(string(block), "\x00")
}

var (
	errProcArgs = errors.New("malformed kern.procargs2")
	variable    = text.Pattern(`^[A-Za-z_][A-Za-z0-9_]*=`)
)

// parseProcArgs splits macOS's kern.procargs2: argc, the executable's path,
// NUL padding, argc arguments, and then the environment.
func parseProcArgs(raw []byte) (exe string, argv []string, environ []byte, err error) {
	if len(raw) < 4 {
		return "", nil, nil, errProcArgs
	}
	argc := binary.LittleEndian.Uint32(raw)
	path, rest, found := bytes.Cut(raw[4:], []byte{0})
	if !found {
		return "", nil, nil, errProcArgs
	}
	rest = bytes.TrimLeft(rest, "\x00")
	environ = rest
	// argc is of the exec, but the memory is live: a long title leaves fewer strings before the variables.
	first, _, _ := bytes.Cut(rest, []byte{0})
	isRetitled := filepath.Base(strings.TrimPrefix(string(first), "-")) != filepath.Base(string(path))
	for ; argc > 0 && len(environ) > 0; argc-- {
		isPastTitle := isRetitled && len(environ) < len(rest)
		if isPastTitle && variable().Match(environ) {
			break
		}
		_, environ, _ = bytes.Cut(environ, []byte{0})
	}
	return string(path), splitArgv(rest[:len(rest)-len(environ)]), environ, nil
}
