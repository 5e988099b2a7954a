package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/agtree/agtree/actions/supervisor"
	"github.com/agtree/agtree/cli/remote/wire"
	"github.com/agtree/agtree/internal/text"
)

// greetingTime is how long a host gets to log in and greet.
const greetingTime = 12 * time.Second

var (
	errLost   = errors.New("the link was lost")
	errPrompt = errors.New("it asks for a password, which agtree never gives; use a key, or a ControlMaster that is logged in")
	prompt    = text.Pattern(`(?i)(password|passphrase|passcode|verification code)[^\n]*: ?$`)
)

// link is one run of a host's command.
type link struct {
	host   string
	writer *wire.Writer
	said   lastWords
	// ctx ends, with the cause, when the link does.
	ctx context.Context
	cut context.CancelCauseFunc

	mutex   sync.Mutex
	seq     int
	waiting map[int]chan wire.Answer
}

// lastWords keeps the end of what a command has said outside the protocol.
type lastWords struct {
	mutex    sync.Mutex
	text     []byte
	onPrompt func()
}

func (w *lastWords) Write(more []byte) (int, error) {
	const most = 2000
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.text = append(w.text, more[max(0, len(more)-most):]...)
	if len(w.text) > most {
		w.text = w.text[len(w.text)-most:]
	}
	if w.onPrompt != nil && prompt().Match(w.text) {
		w.onPrompt()
	}
	return len(more), nil
}

func (w *lastWords) String() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return strings.TrimSpace(string(w.text))
}

// dial starts a command in a session of its own, so that it can neither prompt on the terminal nor get its Ctrl-C.
// Nothing is written to it before it has greeted. The link ends with the context.
func dial(ctx context.Context, command []string, opening wire.Opening) (*link, error) {
	l := &link{host: opening.Host, waiting: map[int]chan wire.Answer{}}
	l.ctx, l.cut = context.WithCancelCause(ctx)
	l.said.onPrompt = func() { l.cut(errPrompt) }
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(l.ctx, command[0], command[1:]...)
	cmd.Stdout = theirs
	cmd.Stderr = &l.said
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	cmd.Cancel = func() error { return errors.Join(input.Close(), supervisor.AskToEnd(cmd)) }
	if err == nil {
		err = cmd.Start()
	}
	_ = theirs.Close()
	context.AfterFunc(l.ctx, func() { _ = output.Close() })
	if err != nil {
		l.cut(err)
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	late := time.AfterFunc(greetingTime, func() { l.cut(fmt.Errorf("no greeting came in %s", greetingTime)) })
	defer late.Stop()
	in, told := bufio.NewReader(output), 0
	if err := wire.AwaitGreeting(in, func(preamble []byte) error {
		_, _ = l.said.Write(preamble[told:])
		told = len(preamble)
		return context.Cause(l.ctx)
	}); errors.Is(err, io.EOF) {
		select {
		case <-exited:
		case <-time.After(time.Second):
		}
		l.cut(explainExit(l.said.String()))
	} else if err != nil {
		l.cut(err)
	}
	if l.ctx.Err() != nil {
		return nil, context.Cause(l.ctx)
	}
	l.writer = wire.NewWriter(input, false)
	go l.receive(wire.NewReader(in, true))
	if _, err := l.call(ctx, wire.Call{Op: wire.Open, Opening: &opening}, nil, nil); err != nil {
		l.cut(err)
		return nil, err
	}
	return l, nil
}

// explainExit goes by the last words of a command that ended without a greeting.
func explainExit(said string) error {
	last := strings.TrimSpace(said[strings.LastIndexByte(said, '\n')+1:])
	has := func(pieces ...string) bool {
		return slices.ContainsFunc(pieces, func(piece string) bool { return strings.Contains(last, piece) })
	}
	switch {
	case strings.Contains(said, `unknown command "serve"`):
		return errors.New("its agtree is too old to be reached; install this release there")
	case strings.Contains(said, "needs pipes"):
		return errors.New("its command gives agtree a terminal; leave -t out")
	case has("agtree") && has("not found", "No such file", "Unknown command"):
		return errors.New("it has no agtree in the PATH of a command; install it there, or give its path in a [[host]]")
	case has("Permission denied") && has("password", "keyboard-interactive"):
		return fmt.Errorf("%w (%.200s)", errPrompt, last)
	}
	return fmt.Errorf("%.200s", cmp.Or(last, "its command ended without a word"))
}

func (l *link) receive(reader *wire.Reader) {
	for l.ctx.Err() == nil {
		var answer wire.Answer
		if err := reader.Receive(&answer); errors.Is(err, io.EOF) {
			l.cut(errLost)
			return
		} else if err != nil {
			l.cut(err)
			return
		}
		l.mutex.Lock()
		caller := l.waiting[answer.Seq]
		if answer.Progress == nil {
			delete(l.waiting, answer.Seq)
		}
		l.mutex.Unlock()
		if caller == nil {
			l.cut(errors.New("it sends what nobody asked for"))
		} else if answer.Progress == nil || len(caller) < cap(caller)-1 {
			caller <- answer
		}
	}
}

// call waits for an answer. A stop gives progress a function, and may be hurried.
func (l *link) call(ctx context.Context, call wire.Call, progress func(wire.Answer), hurry <-chan struct{}) (wire.Answer, error) {
	answers := make(chan wire.Answer, 4)
	l.mutex.Lock()
	l.seq++
	call.Seq, l.waiting[l.seq] = l.seq, answers
	l.mutex.Unlock()
	sent := make(chan struct{})
	go func() { // a host that reads nothing must not hold the caller
		if l.writer.Send(call) != nil {
			l.cut(errLost)
		}
		close(sent)
	}()
	for {
		var answer wire.Answer
		select {
		case answer = <-answers:
		case <-hurry:
			hurry = nil
			go func() {
				<-sent
				_ = l.writer.Send(wire.Call{Seq: call.Seq, Op: wire.Hurry})
			}()
			continue
		case <-ctx.Done():
			return answer, &Silence{l.host, errors.New("it is too slow")}
		case <-l.ctx.Done():
			if len(answers) == 0 {
				return answer, &Silence{l.host, context.Cause(l.ctx)}
			}
			continue
		}
		if answer.Progress == nil {
			return answer, answer.Failure.On(l.host)
		}
		if progress != nil {
			progress(answer)
		}
	}
}
