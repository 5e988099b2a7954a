// Package wire is the protocol between agtree and `agtree serve` on another host.
//
// Calls are JSON lines. After one line of greeting, answers are a deflate stream of JSON lines. The far end speaks only when it is asked.
//
// Its one rule: all that is received is hostile. It is bounded in size, and checked before anybody else sees it.
package wire

import (
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/agtree/agtree/view"
)

const (
	// Protocol changes only when an old end could misread a new one. Fields may be added within it.
	Protocol = 1
	// Greeting starts the far end's first line, and its protocol and version follow.
	Greeting = "agtree-serve "
	// MostFrame bounds one line.
	MostFrame = 32 << 20
	// mostPreamble bounds all that may come before the greeting.
	mostPreamble = 64 << 10
)

// The operations.
const (
	Open     = "open"
	Refresh  = "glance" // as hosts of every release spell it
	Look     = "look"
	Why      = "why"
	Problems = "problems"
	Detail   = "detail"
	Variable = "variable"
	Preview  = "preview"
	Plan     = "plan"
	Stop     = "stop"
	// Hurry forces the stop whose call had the same Seq. It has no answer.
	Hurry   = "hurry"
	Control = "control"
	Log     = "log"
	History = "history"
	Keep    = "keep"
	Mark    = "mark"
)

// Opening says what a link is for.
type Opening struct {
	// Host is the caller's name for the far end.
	Host     string   `json:"host"`
	ReadOnly bool     `json:"readonly,omitempty"`
	Tag      bool     `json:"tag,omitempty"`
	Roots    []string `json:"roots,omitempty"`
}

// Call is one request, with the fields that its operation has.
type Call struct {
	Seq     int               `json:"seq"`
	Op      string            `json:"op"`
	Opening *Opening          `json:"opening,omitempty"`
	Query   view.Query        `json:"query,omitzero"`
	Request view.Request      `json:"request,omitzero"`
	Control *view.Control     `json:"control,omitempty"`
	Plan    *view.Plan        `json:"plan,omitempty"`
	Options *view.StopOptions `json:"options,omitempty"`
	ID      view.ID           `json:"id,omitzero"`
	// Text is a target, a filter, a variable's name, or for Preview the Digest of the plan that the caller has.
	Text string `json:"text,omitempty"`
	// Flag is full for Detail, dry-run for Control, and keep for Keep.
	Flag bool      `json:"flag,omitempty"`
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
}

// Check refuses a call whose filter the far end would cut short, and so read as another.
func (c Call) Check() error {
	longest := max(len(c.Text), len(c.Request.Where))
	if c.Control != nil {
		longest = max(longest, len(c.Control.Where))
	}
	if longest > mostText {
		return view.Refuse("a filter for another host can have %d KB at most", mostText>>10)
	}
	return nil
}

// Answer is to the Call with its Seq. Only one with Progress is followed by another.
type Answer struct {
	Seq      int            `json:"seq"`
	Failure  *Failure       `json:"failure,omitempty"`
	Progress *view.Progress `json:"progress,omitempty"`
	Delta    *Delta         `json:"delta,omitempty"`
	Why      *view.Why      `json:"why,omitempty"`
	Findings *view.Findings `json:"findings,omitempty"`
	Detail   *view.Detail   `json:"detail,omitempty"`
	// Plan is nil for a preview whose Digest is the caller's; only Made is then new.
	Plan    *view.Plan     `json:"plan,omitempty"`
	Digest  string         `json:"digest,omitempty"`
	Made    time.Duration  `json:"made,omitempty"`
	Reports []*view.Report `json:"reports,omitempty"`
	Spans   []*view.Span   `json:"spans,omitempty"`
	Text    string         `json:"text,omitempty"`
	At      time.Time      `json:"at,omitzero"`
}

// Failure is an error that has crossed the wire.
type Failure struct {
	Refused  bool   `json:"refused,omitempty"`
	NotFound bool   `json:"not_found,omitempty"`
	Message  string `json:"message"`
}

// Fail returns nil for nil.
func Fail(err error) *Failure {
	if err == nil {
		return nil
	}
	return &Failure{errors.Is(err, view.ErrRefused), errors.Is(err, view.ErrNotFound), view.Cause(err)}
}

// On returns it as an error of the same kind, which names its host.
func (f *Failure) On(host string) error {
	switch {
	case f == nil:
		return nil
	case f.Refused:
		return view.Refuse("on %s, %s", host, f.Message)
	case f.NotFound:
		return view.NotFound("on %s, %s", host, f.Message)
	}
	return fmt.Errorf("on %s, %s", host, f.Message)
}

// Writer sends frames. It is safe for concurrent use.
type Writer struct {
	mutex  sync.Mutex
	out    *bufio.Writer
	packer *flate.Writer
}

// NewWriter returns one that packs tightly, for a far end, or else not at all, which saves a megabyte a link.
func NewWriter(to io.Writer, packs bool) *Writer {
	w := &Writer{out: bufio.NewWriter(to)}
	if packs {
		w.packer, _ = flate.NewWriter(w.out, flate.DefaultCompression)
	}
	return w
}

// Send writes one frame whole.
func (w *Writer) Send(frame any) error {
	line, err := json.Marshal(frame)
	if err != nil {
		return err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	line = append(line, '\n')
	if w.packer == nil {
		_, _ = w.out.Write(line)
	} else if _, err := w.packer.Write(line); err == nil {
		_ = w.packer.Flush()
	}
	return w.out.Flush()
}

// Reader receives frames.
type Reader struct{ lines *bufio.Scanner }

// NewReader returns one for what a Writer that packs, or does not, has sent.
func NewReader(from io.Reader, packed bool) *Reader {
	if packed {
		from = flate.NewReader(from)
	}
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, MostFrame)
	return &Reader{lines}
}

// Receive reads one frame, and bounds its text.
func (r *Reader) Receive(frame any) error {
	if !r.lines.Scan() {
		if errors.Is(r.lines.Err(), bufio.ErrTooLong) {
			return fmt.Errorf("it sent a message of over %d MB", MostFrame>>20)
		}
		if _, isCorrupt := errors.AsType[flate.CorruptInputError](r.lines.Err()); isCorrupt {
			return errors.New("it sent what agtree cannot read; something else there may be printing")
		}
		return errors.Join(r.lines.Err(), io.EOF)
	}
	line := r.lines.Bytes()
	if hasTooManyParts(line) {
		return errors.New("it sent a message with too many parts")
	}
	if err := json.Unmarshal(line, frame); err != nil {
		return fmt.Errorf("it sent what agtree cannot read: %.100s", err.Error())
	}
	return Rewrite(frame, Rewriting{})
}

// hasTooManyParts bounds the objects and the lists of a line of JSON.
// Each item of a list, even null, takes the room of a whole struct once it is decoded.
func hasTooManyParts(line []byte) bool {
	const mostObjects, mostItems, mostDepth = 2 * mostProcesses, 5 * mostProcesses, 64
	const inObject = -1
	var lengths []int // of each list that is open
	objects := 0
	items := 0
	inString := false
	for i := 0; i < len(line); i++ {
		innermost := len(lengths) - 1
		switch c := line[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{':
			lengths = append(lengths, inObject)
			objects++
		case c == '[':
			lengths = append(lengths, 0)
		case innermost < 0:
		case c == '}' || c == ']':
			lengths = lengths[:innermost]
		case c == ',' && lengths[innermost] != inObject:
			lengths[innermost]++
			items++
			if lengths[innermost] > mostProcesses {
				return true
			}
		}
		if objects > mostObjects || items > mostItems || len(lengths) > mostDepth {
			return true
		}
	}
	return false
}

// AwaitGreeting skips a login's banner. It tells of each piece of that, and gives up if that says why.
func AwaitGreeting(from *bufio.Reader, heard func(preamble []byte) error) error {
	var preamble []byte
	for !bytes.HasSuffix(preamble, []byte(Greeting)) {
		b, err := from.ReadByte()
		if err != nil {
			return err
		}
		preamble = append(preamble, b)
		if len(preamble) > mostPreamble {
			return errors.New("it sends text without end, and no greeting of agtree")
		}
		if from.Buffered() == 0 {
			if err := heard(preamble); err != nil {
				return err
			}
		}
	}
	line, _ := from.ReadSlice('\n')
	var protocol int
	var version string
	if _, err := fmt.Sscanf(string(line), "%d %s", &protocol, &version); err != nil {
		return errors.New("its greeting is not agtree's")
	} else if protocol != Protocol {
		return fmt.Errorf("its agtree %.40s speaks protocol %d, and this one %d; install the same release on both", version, protocol, Protocol)
	}
	return nil
}
