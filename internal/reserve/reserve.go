// Package reserve sets aside what a stop needs, before an agent can run the
// machine out of it: threads, descriptors and memory.
//
// Its one rule: the Go runtime dies when it cannot start a thread, so nothing
// may need one that is not known to be there.
package reserve

import (
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	spareFiles = 16
	// spareMemory is never touched. It counts against the commit limit and RLIMIT_AS, and costs no page.
	spareMemory = 64 << 20
)

var spare struct {
	sync.Mutex
	held      bool
	borrowers int
	files     []int
	memory    []byte
}

// Hold makes the reserves of a program that stops processes, and that has so
// many goroutines of its own in system calls at once. It takes no more than is free.
func Hold(own int) {
	holdThreads(own)
	time.AfterFunc(time.Hour, func() {}).Stop() // the first timer opens the poller's descriptors
	spare.Lock()
	defer spare.Unlock()
	spare.held = true
	if spare.borrowers == 0 {
		fill()
	}
}

// HoldSoon is Hold for a program that may be over in a moment.
// It waits a little if more slots are free than any machine can fork away meanwhile.
func HoldSoon(own int) {
	const moment, ample = 10 * time.Millisecond, 8192
	if Slots() < ample {
		Hold(own)
	} else {
		time.AfterFunc(moment, func() { Hold(own) })
	}
}

func fill() {
	const roomy = 16 * spareFiles // under a lower limit, the spares would be what is missing
	var limit unix.Rlimit
	for unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil && limit.Cur >= roomy && len(spare.files) < spareFiles {
		fd, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			break
		}
		spare.files = append(spare.files, fd)
	}
	if spare.memory == nil {
		spare.memory, _ = unix.Mmap(-1, 0, spareMemory, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	}
}

// Lend gives up the spare descriptors and memory, until every borrower is done.
func Lend() (done func()) {
	spare.Lock()
	defer spare.Unlock()
	for _, fd := range spare.files {
		_ = unix.Close(fd)
	}
	if spare.memory != nil {
		_ = unix.Munmap(spare.memory)
	}
	spare.files = nil
	spare.memory = nil
	spare.borrowers++
	return func() {
		spare.Lock()
		defer spare.Unlock()
		spare.borrowers--
		if spare.borrowers == 0 && spare.held {
			fill()
		}
	}
}

// LacksDescriptors reports whether an error is one that Lend may cure.
func LacksDescriptors(err error) bool {
	return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE)
}
