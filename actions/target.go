package actions

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

const threadPrefix = "thread:"

// Target names something to stop: a process, a port's holders, a thread of a shared daemon, or what one agent left.
type Target struct {
	id       proctable.ID
	hasStart bool
	port     int
	// addresses, if set, narrow a port to the listeners that a connection to any of them would reach.
	addresses []netip.Addr
	thread    string
	container string
	// leftOf means what the gone agent with this id left, and not the process.
	leftOf bool
	// onlyMatches means that a filter picked it, and nobody named it.
	onlyMatches bool
	// file and written are the pid file that the target came from.
	file    string
	written time.Time
}

// Identity returns the target for exactly this process.
func Identity(id proctable.ID) Target { return Target{id: id, hasStart: true} }

// Port returns the target for whatever listens on a TCP port.
func Port(port int) Target { return Target{port: port} }

// Thread returns the target for the tools of one thread of a shared daemon.
func Thread(id string) Target { return Target{thread: id} }

// IsBranch reports whether a target can be nothing but the name of a git branch, which has no colon and no space.
func IsBranch(text string) bool {
	isNumbers := strings.Trim(text, "+-0123456789@") == ""
	return !isNumbers && !strings.ContainsAny(text, ": \t\r\n")
}

// ParseTarget reads PID, PID@START, :PORT, localhost:PORT, thread:ID, leftovers:PID or container:ID.
func ParseTarget(text string) (Target, error) {
	text = strings.TrimSpace(text)
	if id, ok := strings.CutPrefix(text, threadPrefix); ok && id != "" {
		return Thread(id), nil
	}
	if id, ok := strings.CutPrefix(text, view.ContainerPrefix); ok && id != "" {
		return Container(id), nil
	}
	if agent, ok := strings.CutPrefix(text, view.LeftoversPrefix); ok {
		t, err := parsePID(agent)
		t.leftOf = true
		return t, err
	}
	if strings.Contains(text, ":") {
		return parsePort(text)
	}
	return parsePID(text)
}

// parsePort also takes the address or URL that a server prints.
func parsePort(text string) (Target, error) {
	address := text
	if _, rest, isURL := strings.Cut(text, "://"); isURL {
		address, _, _ = strings.Cut(rest, "/")
	}
	host, digits, _ := net.SplitHostPort(strings.TrimSuffix(address, "/"))
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || port == 0 {
		return Target{}, fmt.Errorf("%q is not a port; ports run from :1 to :65535", text)
	}
	t := Target{port: int(port)}
	switch ip, _ := netip.ParseAddr(host); {
	case host == "" || host == "*":
	case strings.EqualFold(host, "localhost"):
		t.addresses = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	case ip.IsLoopback() || ip.IsUnspecified():
		t.addresses = []netip.Addr{ip.Unmap()}
	default:
		return Target{}, fmt.Errorf("%q names a host that may be another machine; for this one's port, write :%d", text, port)
	}
	return t, nil
}

func parsePID(text string) (Target, error) {
	digits, ticks, hasStart := strings.Cut(text, "@")
	pid, err := strconv.ParseInt(digits, 10, 64)
	start, startErr := strconv.ParseUint(ticks, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax) || (hasStart && startErr != nil):
		return Target{}, fmt.Errorf("%q is not a target; give PID, PID@START, :PORT or a branch, as `agtree ls` shows them", text)
	case pid <= 0:
		return Target{}, view.Refuse("%s is not a pid: to the kernel, zero and below mean whole groups of processes", digits)
	case pid > math.MaxInt32:
		return Target{}, view.Refuse("%s is too large for a pid, and would wrap around to another process", digits)
	}
	return Target{id: proctable.ID{PID: int(pid), Start: start}, hasStart: hasStart}, nil
}

// IsPort reports whether the target is a :PORT, which can be resolved only with everyone's ports.
func (t Target) IsPort() bool { return t.port != 0 }

// Port returns that of a :PORT, or 0.
func (t Target) Port() int { return t.port }

// CouldBePort reports whether the target is a bare number that somebody may have meant as a port.
func (t Target) CouldBePort() bool {
	isBareNumber := t.id.PID != 0 && !t.hasStart && !t.leftOf && t.file == ""
	return isBareNumber && t.id.PID <= math.MaxUint16
}
