// Package view is what every front end shows: agents, processes, totals, plans,
// reports and events. Its JSON is what the commands print.
//
// Its one rule: it is plain data, which means the same on another machine.
// Nothing here reads a process, and nobody changes a view that the engine has
// returned. Its text comes from processes, and may hold control characters.
package view

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/agtree/agtree/view/identity"
)

// Schema is the version of the JSON. Within one, fields are only ever added.
const Schema = 1

// ID is an identity: a pid with its start time, written PID@START.
type ID = identity.ID

var (
	// ErrRefused is wrapped by the error of every guard.
	ErrRefused = errors.New("refused")
	// ErrNotFound is wrapped by the error for a target that does not exist.
	ErrNotFound = errors.New("not found")
)

// Refuse returns the error of a guard.
func Refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// NotFound returns the error for a target that does not exist.
func NotFound(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrNotFound, fmt.Sprintf(format, args...))
}

// Offer is the error for a target that is not there, where another may be what was wanted.
type Offer struct {
	Cause error
	// Fact says what there is, and Target names it.
	Fact, Target string
}

func (o *Offer) Error() string { return o.Fact + "; `agtree stop " + o.Target + "` stops what it left" }
func (o *Offer) Unwrap() error { return o.Cause }

// Cause returns the message of an error without the "refused" or "not found" before it.
func Cause(err error) string {
	return strings.TrimPrefix(strings.TrimPrefix(err.Error(), ErrRefused.Error()+": "), ErrNotFound.Error()+": ")
}

// Time is a wall time, to the millisecond. Its JSON is RFC 3339, in UTC.
type Time struct{ time.Time }

// At rounds a time to a Time.
func At(t time.Time) Time { return Time{t.UTC().Round(time.Millisecond)} }

// MarshalJSON always writes three decimals, so that times sort as text.
func (t Time) MarshalJSON() ([]byte, error) {
	return t.UTC().AppendFormat(nil, `"2006-01-02T15:04:05.000Z"`), nil
}
