package proctable

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"net/netip"
	"slices"
	"strconv"
)

// The states of a TCP socket, which Unix sockets share.
const (
	tcpEstablished = 1
	tcpConnecting  = 2
	tcpFinWait1    = 4
	tcpFinWait2    = 5
	tcpListen      = 10
)

type tcpSocket struct {
	local, remote netip.AddrPort
	state         int
	// inode is 0 for a connection that has been closed, or is yet to be accepted.
	inode    uint64
	isV6Only bool
	// bytes is how many have passed either way, if isCounted.
	bytes     uint64
	isCounted bool
}

// parseInetTable reads a /proc/net/tcp or udp.
func parseInetTable(table []byte) (sockets []tcpSocket) {
	const local, remote, state, inode = 1, 2, 3, 9
	for line := range bytes.Lines(table) {
		fields := bytes.Fields(line)
		if len(fields) <= inode {
			continue
		}
		s := tcpSocket{local: parseTableAddress(fields[local]), remote: parseTableAddress(fields[remote])}
		code, err := strconv.ParseUint(string(fields[state]), 16, 8)
		if err == nil && s.local.IsValid() {
			s.state = int(code)
			s.inode, _ = number(fields[inode])
			sockets = append(sockets, s)
		}
	}
	return sockets
}

// parseTableAddress reads ADDRESS:PORT in hex, where the address is made of words in the machine's own order.
func parseTableAddress(field []byte) netip.AddrPort {
	words, digits, _ := bytes.Cut(field, []byte(":"))
	written, _ := hex.DecodeString(string(words))
	port, err := strconv.ParseUint(string(digits), 16, 16)
	if err != nil || len(written)%4 != 0 {
		return netip.AddrPort{}
	}
	var raw []byte
	for word := range slices.Chunk(written, 4) {
		raw = binary.NativeEndian.AppendUint32(raw, binary.BigEndian.Uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}

// parseTCP reads one struct inet_diag_msg, and the attributes after it.
func parseTCP(message []byte) (s tcpSocket, ok bool) {
	const (
		stateAt, portsAt, addressesAt, inodeAt, size = 1, 4, 8, 68, 72
		inet4, attrInfo, attrV6Only                  = 2, 2, 11
		ackedAt, receivedAt, infoSize                = 120, 128, 136 // of struct tcp_info
	)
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
	s = tcpSocket{local: end(0), remote: end(1), state: int(message[stateAt]), isCounted: true}
	s.inode = uint64(binary.NativeEndian.Uint32(message[inodeAt:]))
	for kind, info := range attributes(message[size:]) {
		if kind == attrV6Only && len(info) > 0 {
			s.isV6Only = info[0] != 0
		}
		if kind == attrInfo && len(info) >= infoSize {
			s.bytes = binary.NativeEndian.Uint64(info[ackedAt:]) + binary.NativeEndian.Uint64(info[receivedAt:])
		}
	}
	return s, true
}

type unixSocket struct {
	// inputEnded means that its peer has closed, or has only stopped sending.
	inputEnded bool
	inode      uint64
	name       string
	state      int
	// connected means that it has had a peer. Its peer is 0 once that has closed, and until that is accepted.
	connected bool
	peer      uint64
	// waiting are the clients that a listener has yet to accept.
	waiting []uint64
}

// parseUnix reads one struct unix_diag_msg, and the attributes after it.
func parseUnix(message []byte) (s unixSocket, ok bool) {
	const stateAt, inodeAt, size = 2, 4, 16
	const attrName, attrPeer, attrWaiting, attrShutdown = 0, 2, 3, 6
	const receiveShutdown = 1
	if len(message) < size {
		return s, false
	}
	s.state = int(message[stateAt])
	s.inode = uint64(binary.NativeEndian.Uint32(message[inodeAt:]))
	for kind, value := range attributes(message[size:]) {
		switch {
		case kind == attrName:
			s.name = string(value)
		case kind == attrPeer && len(value) >= 4:
			s.connected = true
			s.peer = uint64(binary.NativeEndian.Uint32(value))
		case kind == attrShutdown && len(value) > 0:
			s.inputEnded = value[0]&receiveShutdown != 0
		case kind == attrWaiting && len(value)%4 == 0:
			for client := range slices.Chunk(value, 4) {
				if inode := binary.NativeEndian.Uint32(client); inode != 0 { // or else it has given up
					s.waiting = append(s.waiting, uint64(inode))
				}
			}
		}
	}
	return s, true
}

// attributes yields the kind and the value of each netlink attribute, up to the first that is malformed.
func attributes(rest []byte) iter.Seq2[uint16, []byte] {
	const header = 4
	return func(yield func(uint16, []byte) bool) {
		for len(rest) >= header {
			length := int(binary.NativeEndian.Uint16(rest))
			if length < header || length > len(rest) || !yield(binary.NativeEndian.Uint16(rest[2:]), rest[header:length]) {
				return
			}
			rest = rest[min((length+3)&^3, len(rest)):]
		}
	}
}
