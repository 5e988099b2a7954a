package proctable

import (
	"bytes"
	"errors"
	"os"
	"time"
)

// tick is USER_HZ, which is 100 on every Linux architecture that Go supports.
const tick = 10 * time.Millisecond

const (
	flagExiting    = 0x4
	flagForkNoExec = 0x40
	flagKernel     = 0x200000
)

// Fields of /proc/PID/stat, numbered as in proc(5).
const (
	fieldPPID        = 4
	fieldPGID        = 5
	fieldSID         = 6
	fieldTTY         = 7
	fieldForeground  = 8
	fieldFlags       = 9
	fieldChildFaults = 11
	fieldUserTime    = 14
	fieldSystemTime  = 15
	fieldChildUser   = 16
	fieldChildSystem = 17
	fieldNice        = 19
	fieldThreads     = 20
	fieldStart       = 22
	fieldRSS         = 24
	fieldStartCode   = 26
	fieldStartStack  = 28
	fieldIgnored     = 33
	fieldCaught      = 34
	fieldEnvEnd      = 51
)

var (
	errStat  = errors.New("malformed stat line")
	pageSize = int64(os.Getpagesize())
)

// ParseStat parses the text of a Linux /proc/PID/stat.
func ParseStat(line []byte) (Process, error) {
	// The name may hold anything, so it ends at the last parenthesis.
	left, right := bytes.IndexByte(line, '('), bytes.LastIndexByte(line, ')')
	if left < 2 || right < left || len(line) < right+4 {
		return Process{}, errStat
	}
	pid, ok := number(line[:left-1])
	if !ok || pid == 0 || pid > 1<<31-1 {
		return Process{}, errStat
	}

	var field [fieldEnvEnd + 1]uint64
	index := fieldPPID
	digits := 0
	niceSign := int8(1)
	for _, c := range line[right+4:] {
		switch {
		case c >= '0' && c <= '9':
			field[index] = field[index]*10 + uint64(c-'0')
			digits++
		case c == '-' && index == fieldNice:
			niceSign = -1
		case c == '-':
		case (c == ' ' || c == '\n') && digits > 0:
			index, digits = index+1, 0
		default:
			return Process{}, errStat
		}
		if index > fieldEnvEnd {
			break
		}
	}
	if index <= fieldRSS {
		return Process{}, errStat
	}

	return Process{
		ID:         ID{PID: int(pid), Start: field[fieldStart]},
		PPID:       int(field[fieldPPID]),
		PGID:       int(field[fieldPGID]),
		SID:        int(field[fieldSID]),
		Name:       string(line[left+1 : right]),
		Started:    time.Duration(field[fieldStart]) * tick,
		CPU:        time.Duration(field[fieldUserTime]+field[fieldSystemTime]) * tick,
		reapedCPU:  time.Duration(field[fieldChildUser]+field[fieldChildSystem]) * tick,
		RSS:        int64(field[fieldRSS]) * pageSize,
		Reaped:     uint32(field[fieldChildFaults]),
		Catches:    Signals(field[fieldCaught]),
		Ignores:    Signals(field[fieldIgnored]),
		Threads:    int32(field[fieldThreads]),
		Nice:       niceSign * int8(field[fieldNice]),
		State:      line[right+2],
		TTY:        uint32(field[fieldTTY]),
		Terminal:   field[fieldTTY] != 0,
		Foreground: field[fieldTTY] != 0 && field[fieldForeground] == field[fieldPGID],
		Kernel:     field[fieldFlags]&flagKernel != 0,
		Forked:     field[fieldFlags]&flagForkNoExec != 0,
		exiting:    field[fieldFlags]&flagExiting != 0,
		Details:    unread,
		image:      field[fieldStartCode]*31*31 + field[fieldStartStack]*31 + field[fieldEnvEnd],
	}, nil
}

func number(digits []byte) (n uint64, ok bool) {
	for _, c := range digits {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	return n, len(digits) > 0 && len(digits) < 20
}
