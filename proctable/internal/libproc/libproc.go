// Package libproc decodes what macOS tells of a process. Its layouts are those of XNU's bsd/sys/proc_info.h on LP64.
//
// Its one rule: an answer of any other size than the one expected is an error, and never a value.
package libproc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"time"
)

// The flavors of proc_pidinfo, and the sizes of their answers.
const (
	flavorDescriptors, descriptorSize = 1, 8
	flavorTask, taskSize              = 4, 96
	flavorFolders, foldersSize        = 9, 2352
	flavorIdentity, identitySize      = 17, 56
	usageSize, pathSize               = 96, 4096
)

var (
	// ErrDenied means that the process or its descriptor has gone, or is another user's.
	ErrDenied = errors.New("it has gone, or is another user's")
	// ErrLayout means that this macOS does not answer as the ones that agtree knows do.
	ErrLayout = errors.New("libproc gave an answer of an unexpected size")

	le = binary.LittleEndian
)

// Calls are those of libproc. Each returns how many bytes it has written, and 0 or less on failure.
type Calls interface {
	PidInfo(pid, flavor int, into []byte) int
	FdInfo(pid, fd, flavor int, into []byte) int
	Usage(pid int, into []byte) int
	Path(pid int, into []byte) int
	// Timebase turns the ticks of a task into nanoseconds.
	Timebase() (numerator, denominator uint32)
}

// Library reads processes through some Calls.
type Library struct{ Calls }

// exactly leaves room for more than it expects, so that a struct that has grown is noticed.
func exactly(size int, call func(into []byte) int) ([]byte, error) {
	answer := make([]byte, size+8)
	switch written := call(answer); {
	case written <= 0:
		return nil, ErrDenied
	case written != size:
		return nil, ErrLayout
	}
	return answer[:size], nil
}

func (l Library) info(pid, flavor, size int) ([]byte, error) {
	return exactly(size, func(into []byte) int { return l.PidInfo(pid, flavor, into) })
}

func cString(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return string(text)
}

// Task is a process's use of the machine.
type Task struct {
	Resident int64
	CPU      time.Duration
	Threads  int32
	Runs     bool
}

// Task reads struct proc_taskinfo.
func (l Library) Task(pid int) (Task, error) {
	const residentAt, userAt, systemAt, threadsAt, runningAt = 8, 16, 24, 84, 88
	raw, err := l.info(pid, flavorTask, taskSize)
	numerator, denominator := l.Timebase()
	if err != nil {
		return Task{}, err
	}
	if denominator == 0 {
		return Task{}, ErrLayout
	}
	ticks := le.Uint64(raw[userAt:]) + le.Uint64(raw[systemAt:])
	return Task{
		Resident: int64(le.Uint64(raw[residentAt:])), CPU: time.Duration(ticks * uint64(numerator) / uint64(denominator)),
		Threads: int32(le.Uint32(raw[threadsAt:])), Runs: le.Uint32(raw[runningAt:]) > 0,
	}, nil
}

// Footprint is the memory that a process is charged with, compressed pages too.
func (l Library) Footprint(pid int) (int64, error) {
	const footprintAt = 72
	raw, err := exactly(usageSize, func(into []byte) int { return l.Usage(pid, into) })
	if err != nil {
		return 0, err
	}
	return int64(le.Uint64(raw[footprintAt:])), nil
}

// Image is a number that changes with each exec.
func (l Library) Image(pid int) (uint32, error) {
	const versionAt = 32
	raw, err := l.info(pid, flavorIdentity, identitySize)
	if err != nil {
		return 0, err
	}
	return le.Uint32(raw[versionAt:]), nil
}

// Cwd returns the working directory, or "".
func (l Library) Cwd(pid int) string {
	const pathAt = 152
	raw, err := l.info(pid, flavorFolders, foldersSize)
	if err != nil {
		return ""
	}
	return cString(raw[pathAt : foldersSize/2])
}

// Exe returns the program with its links resolved, or "".
func (l Library) Exe(pid int) string {
	raw := make([]byte, pathSize)
	if l.Path(pid, raw) <= 0 {
		return ""
	}
	return cString(raw)
}
