package proctable

import (
	"hash/fnv"
	"net/netip"
	"strings"

	"github.com/agtree/agtree/internal/text"
)

// socketTable says what each socket leads to. A listener is followed by every connection to it.
// A socket that leads nowhere any more has an empty list.
type socketTable map[End][]Channel

func tableOfUnix(all []unixSocket) socketTable {
	table := make(socketTable, len(all))
	names := make(map[uint64]string, len(all))
	listeners := map[string]End{}
	for _, s := range all {
		end := socketEnd(s.inode)
		names[s.inode] = socketName(s.name)
		table[end] = []Channel{}
		if s.state == tcpListen {
			listeners[names[s.inode]] = end
			table[end] = []Channel{{Kind: Listener, End: end, Address: names[s.inode]}}
		}
	}
	for _, s := range all {
		end, name := socketEnd(s.inode), names[s.inode]
		for _, waiting := range s.waiting {
			client := socketEnd(waiting)
			table[end] = append(table[end], Channel{Kind: Accepted, End: end, FarEnd: client, Address: name})
			table[client] = []Channel{{Kind: Dialled, End: client, FarEnd: end, Address: name}}
		}
		if s.peer == 0 {
			continue
		}
		c := Channel{Kind: SocketPair, End: end, FarEnd: socketEnd(s.peer)}
		listener, isListenedOn := listeners[name] // an accepted socket bears the name of its listener
		switch {
		case isListenedOn:
			c.Kind, c.Address = Accepted, name
			table[listener] = append(table[listener], c)
		case names[s.peer] != "":
			c.Kind, c.Address = Dialled, names[s.peer]
		case name != "":
			c.Kind, c.Address = Accepted, name
		}
		table[end] = []Channel{c}
	}
	return table
}

// socketName writes an abstract name with an @, as ss does.
func socketName(raw string) string {
	name := strings.TrimRight(raw, "\x00")
	if rest, isAbstract := strings.CutPrefix(name, "\x00"); isAbstract {
		return "@" + rest
	}
	return name
}

func tableOfTCP(all []tcpSocket) socketTable {
	table := make(socketTable, len(all))
	byAddresses := make(map[[2]netip.AddrPort]tcpSocket, len(all))
	listeners := map[uint16][]tcpSocket{}
	for _, s := range all {
		if s.state != tcpListen {
			byAddresses[[2]netip.AddrPort{s.local, s.remote}] = s
			continue
		}
		end := socketEnd(s.inode)
		listeners[s.local.Port()] = append(listeners[s.local.Port()], s)
		table[end] = []Channel{{Kind: Listener, End: end, Port: int(s.local.Port()), traffic: s.digest()}}
	}
	listenersOn := func(address netip.AddrPort) (ends []End) {
		for _, l := range listeners[address.Port()] {
			if l.local.Addr().IsUnspecified() || l.local.Addr() == address.Addr() {
				ends = append(ends, socketEnd(l.inode))
			}
		}
		return ends
	}

	for _, s := range all {
		if s.state == tcpListen {
			continue
		}
		far, isLocal := byAddresses[[2]netip.AddrPort{s.remote, s.local}]
		own, dialled := listenersOn(s.local), []End(nil)
		if isLocal || s.remote.Addr().IsLoopback() {
			dialled = listenersOn(s.remote)
		}
		c := connection(s.local, s.remote, len(own) > 0, len(dialled) > 0)
		c.End = socketEnd(s.inode)
		c.FarEnd = socketEnd(far.inode)
		c.traffic = s.digest()
		if c.FarEnd == 0 && len(dialled) > 0 { // it has not been accepted yet
			c.FarEnd = dialled[0]
		}

		// A connection that has ended is listed for a minute more, and so shows that its listener was used.
		for _, listener := range append(own, dialled...) {
			table[listener][0].traffic += s.digest()
		}
		if s.inode != 0 {
			table[c.End] = []Channel{}
		}
		if !s.isOpenTo(far) {
			continue
		}
		if s.inode != 0 {
			table[c.End] = []Channel{c}
		}
		for _, listener := range own {
			table[listener] = append(table[listener], c)
		}
	}
	return table
}

// isOpenTo reports whether a connection may yet carry anything, as it does for a client that has closed its half and awaits the answer.
func (s tcpSocket) isOpenTo(far tcpSocket) bool {
	isHeld := func(end tcpSocket) bool {
		return end.inode != 0 && (end.state == tcpFinWait1 || end.state == tcpFinWait2)
	}
	return s.state == tcpEstablished || isHeld(s) || isHeld(far)
}

// digest is Channel.traffic.
func (s tcpSocket) digest() uint64 {
	if !s.isCounted {
		return 0
	}
	return hashOf(s.local, s.remote) + s.bytes
}

func hashOf(local, remote netip.AddrPort) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(remote.AppendTo(local.AppendTo(nil)))
	return hash.Sum64()
}

// connection returns one end of a TCP connection, given on which side something listens.
// A server on this machine that has closed its listener is known by its lower port.
func connection(local, remote netip.AddrPort, listensHere, listensThere bool) Channel {
	hasLowerPort := !listensThere && remote.Addr().IsLoopback() && local.Port() < remote.Port()
	if listensHere || hasLowerPort {
		return Channel{Kind: Accepted, Address: remote.Addr().String(), Port: int(local.Port())}
	}
	return Channel{Kind: Dialled, Address: remote.String(), Port: int(remote.Port())}
}

// ReachesThisMachine reports whether it is either end of a connection to a server here.
func (c Channel) ReachesThisMachine() bool {
	far, _ := netip.ParseAddrPort(c.Address)
	return c.Kind == Accepted || (c.Kind == Dialled && far.Addr().IsLoopback())
}

var (
	displayName = text.Pattern(`/\.X11-unix/X\d+$|/wayland-\d+$`)
	ambientName = text.Pattern(`^/dev/log$|/syslog$|/mDNSResponder$|/run/systemd/|/nscd/|/sss/pipes/|dbus|/bus(_\d+)?$|/pipewire-\d+$|/pulse/native$`)
)

// IsDisplay reports whether it is the socket of an X or Wayland display.
func (c Channel) IsDisplay() bool { return displayName().MatchString(c.Address) }

// IsAmbient reports whether it is a client's connection to a log, a bus or a display. Idle programs hold those too.
func (c Channel) IsAmbient() bool {
	return c.Kind == Dialled && c.Port == 0 && (c.IsDisplay() || ambientName().MatchString(c.Address))
}
