package reserve

import (
	"sync"
	"time"
)

var counted struct {
	sync.Mutex
	slots int
	until time.Time
}

// Slots returns how many more threads or processes this one could start, as of a moment ago. Beyond plenty it may say fewer.
func Slots() int {
	const freshFor = 50 * time.Millisecond
	counted.Lock()
	defer counted.Unlock()
	if began := time.Now(); began.After(counted.until) {
		counted.slots = countSlots()
		counted.until = time.Now().Add(freshFor + 10*time.Since(began))
	}
	return counted.slots
}
