// Package identity names a process for as long as the machine stays up.
//
// Its one rule: a pid alone names nothing, since it passes from one process to the next.
package identity

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// ID is an identity: a pid with the raw start time that tells it from every
// other holder of that pid. It is written PID@START.
type ID struct {
	PID   int
	Start uint64
}

func (id ID) String() string {
	return strconv.Itoa(id.PID) + "@" + strconv.FormatUint(id.Start, 10)
}

// Compare orders identities by age, oldest first. Within one tick the lower pid is the older.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Start, other.Start), cmp.Compare(id.PID, other.PID))
}

// Before reports whether this identity is the older.
func (id ID) Before(other ID) bool { return id.Compare(other) < 0 }

// MarshalText writes PID@START.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads PID@START.
func (id *ID) UnmarshalText(text []byte) error {
	left, right, _ := strings.Cut(string(text), "@")
	pid, pidErr := strconv.ParseUint(left, 10, 31)
	start, startErr := strconv.ParseUint(right, 10, 64)
	if pidErr != nil || startErr != nil {
		return fmt.Errorf("%q is not PID@START", text)
	}
	*id = ID{int(pid), start}
	return nil
}
