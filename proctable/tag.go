package proctable

// A tag is an identity, written as a process's soft RLIMIT_LOCKS. That limit has had
// no effect since Linux 2.4.25, and every descendant inherits it.
const (
	tagPIDBits, tagStartBits = 22, 36
	// tagSign is the five bits above those, which keep the whole under 2⁶³.
	tagSign = 0b10110
)

// EncodeTag returns the limit that names an identity, if that fits.
func EncodeTag(id ID) (limit uint64, fits bool) {
	if id.PID <= 0 || id.PID >= 1<<tagPIDBits || id.Start >= 1<<tagStartBits {
		return 0, false
	}
	return (tagSign<<tagPIDBits|uint64(id.PID))<<tagStartBits | id.Start, true
}

// DecodeTag returns the identity that a limit names, or the zero ID if it is no tag.
func DecodeTag(limit uint64) ID {
	if limit>>(tagPIDBits+tagStartBits) != tagSign {
		return ID{}
	}
	return ID{PID: int(limit >> tagStartBits & (1<<tagPIDBits - 1)), Start: limit & (1<<tagStartBits - 1)}
}
