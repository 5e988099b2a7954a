package proctable

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"strconv"
)

// Client is the other end of a connection: a process, or else an address. With
// neither, it is a process of this machine that could not be found.
type Client struct {
	ID      ID
	Address string
}

// listener is a TCP port, or the name of a Unix socket.
type listener struct {
	port int
	name string
}

// listeners finds each listening socket by its inode.
type listeners map[uint64]listener

// addTable adds the listening sockets of a /proc/net/tcp or tcp6.
func (l listeners) addTable(table []byte) {
	const local, state, inode = 1, 3, 9
	for line := range bytes.Lines(table) {
		fields := bytes.Fields(line)
		if len(fields) <= inode || string(fields[state]) != "0A" {
			continue
		}
		_, hex, _ := bytes.Cut(fields[local], []byte(":"))
		port, err := strconv.ParseUint(string(hex), 16, 16)
		if n, ok := number(fields[inode]); ok && err == nil {
			l[n] = listener{port: int(port), name: ""}
		}
	}
}

type tcpSocket struct {
	local, remote netip.AddrPort
	inode         uint64
}

// parseTCP reads one struct inet_diag_msg.
func parseTCP(message []byte) (s tcpSocket, ok bool) {
	const portsAt, addressesAt, inodeAt, size, inet4 = 4, 8, 68, 72, 2
	if len(message) < size {
		return s, false
	}
	end := func(i int) netip.AddrPort {
		raw := message[addressesAt+16*i:][:16]
		if message[0] == inet4 {
			raw = raw[:4]
		}
		address, _ := netip.AddrFromSlice(raw)
		return netip.AddrPortFrom(address.Unmap(), binary.BigEndian.Uint16(message[portsAt+2*i:]))
	}
	return tcpSocket{end(0), end(1), uint64(binary.NativeEndian.Uint32(message[inodeAt:]))}, true
}

type unixSocket struct {
	inode uint64
	name  string
	// connected means that it has had a peer, whose inode is 0 once that is closed.
	connected bool
	peer      uint64
}

// parseUnix reads one struct unix_diag_msg, and the attributes after it.
func parseUnix(message []byte) (s unixSocket, ok bool) {
	const inodeAt, size, header, attrName, attrPeer = 4, 16, 4, 0, 2
	if len(message) < size {
		return s, false
	}
	s.inode = uint64(binary.NativeEndian.Uint32(message[inodeAt:]))
	for rest := message[size:]; len(rest) >= header; {
		length := int(binary.NativeEndian.Uint16(rest))
		if length < header || length > len(rest) {
			return s, false
		}
		switch kind, value := binary.NativeEndian.Uint16(rest[2:]), rest[header:length]; {
		case kind == attrName:
			s.name = string(value)
		case kind == attrPeer && len(value) >= 4:
			s.connected, s.peer = true, uint64(binary.NativeEndian.Uint32(value))
		}
		rest = rest[min((length+3)&^3, len(rest)):]
	}
	return s, true
}

// PipeEnd is one end of a pipe or a FIFO.
type PipeEnd struct {
	Device, Inode uint64
	Writes        bool
}
