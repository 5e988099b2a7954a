package state

import "time"

// How long a message stays.
const (
	noticeLife  = 8 * time.Second
	warningLife = time.Minute
)

// Notices are the console's passing messages. Each goes by itself after a while.
type Notices struct {
	Now func() time.Time
	// notice answers the latest key. Warning is of a trouble with the stored state.
	notice, warning message
}

type message struct {
	words string
	until time.Time
}

func (m message) at(now time.Time) string {
	if now.After(m.until) {
		return ""
	}
	return m.words
}

// Say replaces the notice. With "" it clears it.
func (n *Notices) Say(words string) { n.notice = message{words, n.Now().Add(noticeLife)} }

// Warn replaces the warning. With "" it clears it.
func (n *Notices) Warn(words string) { n.warning = message{words, n.Now().Add(warningLife)} }

// Notice returns the one to show, or "".
func (n *Notices) Notice() string { return n.notice.at(n.Now()) }

// Warning returns the one to show, or "".
func (n *Notices) Warning() string { return n.warning.at(n.Now()) }

// NoticeMsg is a notice that a command has for the root model.
type NoticeMsg string
