package libproc

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"strconv"
)

// Kind is what a descriptor leads to, by libproc's number.
type Kind uint32

// The kinds that agtree reads.
const (
	File   Kind = 1
	Socket Kind = 2
	Pipe   Kind = 6
)

// layouts has the flavor of proc_pidfdinfo for each kind, and the size of its answer.
var layouts = map[Kind]struct{ flavor, size int }{File: {2, 1200}, Socket: {3, 792}, Pipe: {6, 184}}

// Descriptor is one that a process holds.
type Descriptor struct {
	FD     int
	Kind   Kind
	Writes bool
	// Path is a file's, or the name of a Unix socket. PeerPath is the name of the socket that it is connected to.
	Path, PeerPath string
	// Handle names one end of a pipe or a socket. Peer is the other end's on this machine, and 0 once that has closed.
	Handle, Peer uint64
	// Local and Remote are a TCP socket's.
	Local, Remote                       netip.AddrPort
	IsTCP, IsUnix, Listens, IsConnected bool
}

// Link names it as Linux would.
func (d Descriptor) Link() string {
	switch d.Kind {
	case Socket:
		return "socket:[" + strconv.FormatUint(d.Handle, 10) + "]"
	case Pipe:
		return "pipe:[" + strconv.FormatUint(d.Handle, 10) + "]"
	}
	return d.Path
}

// Descriptors returns those of a process that are of a known kind, and that are wanted.
func (l Library) Descriptors(pid int, wanted func(fd int, kind Kind) bool) (all []Descriptor, _ error) {
	const slack, most = 64 * descriptorSize, 1 << 24
	size := l.PidInfo(pid, flavorDescriptors, nil)
	if size <= 0 {
		return nil, ErrDenied
	}
	if size > most {
		return nil, ErrLayout
	}
	list := make([]byte, size+slack)
	size = l.PidInfo(pid, flavorDescriptors, list)
	switch {
	case size <= 0:
		return nil, ErrDenied
	case size%descriptorSize != 0 || size > len(list):
		return nil, ErrLayout
	}
	for at := 0; at < size; at += descriptorSize {
		fd, kind := int(int32(le.Uint32(list[at:]))), Kind(le.Uint32(list[at+4:]))
		layout, isKnown := layouts[kind]
		if !isKnown || (wanted != nil && !wanted(fd, kind)) {
			continue
		}
		raw, err := exactly(layout.size, func(into []byte) int { return l.FdInfo(pid, fd, layout.flavor, into) })
		if errors.Is(err, ErrLayout) {
			return nil, err
		}
		if err == nil { // or it has been closed since
			all = append(all, decodeDescriptor(fd, kind, raw))
		}
	}
	return all, nil
}

func decodeDescriptor(fd int, kind Kind, raw []byte) Descriptor {
	const writable, handleAt, peerAt, pathAt = 2, 160, 168, 176
	d := Descriptor{FD: fd, Kind: kind, Writes: le.Uint32(raw)&writable != 0}
	switch kind {
	case File:
		d.Path = cString(raw[pathAt:])
	case Pipe:
		d.Handle, d.Peer = le.Uint64(raw[handleAt:]), le.Uint64(raw[peerAt:])
	case Socket:
		d.Handle = le.Uint64(raw[handleAt:])
		d.decodeSocket(raw)
	}
	return d
}

func (d *Descriptor) decodeSocket(raw []byte) {
	const (
		optionsAt, accepts, kindAt, tcp, local               = 188, 2, 256, 2, 3
		remotePortAt, localPortAt, familyAt, remoteAt, ownAt = 264, 268, 288, 296, 312
		stateAt, listening, established, inet4, inet6        = 344, 1, 4, 1, 2
		peerAt, nameAt, nameEnd                              = 264, 282, 535
		peerNameAt, peerNameEnd                              = 537, 790
	)
	switch le.Uint32(raw[kindAt:]) {
	case tcp:
		end := func(addressAt, portAt int) netip.AddrPort {
			address := netip.AddrFrom16([16]byte(raw[addressAt:]))
			if raw[familyAt]&(inet4|inet6) == inet4 {
				address = netip.AddrFrom4([4]byte(raw[addressAt+12:]))
			}
			return netip.AddrPortFrom(address.Unmap(), binary.BigEndian.Uint16(raw[portAt:]))
		}
		state := le.Uint32(raw[stateAt:])
		d.IsTCP = true
		d.Listens = state == listening
		d.IsConnected = state == established
		d.Local = end(ownAt, localPortAt)
		d.Remote = end(remoteAt, remotePortAt)
	case local:
		d.IsUnix = true
		d.Listens = le.Uint16(raw[optionsAt:])&accepts != 0
		d.Peer = le.Uint64(raw[peerAt:])
		d.Path = cString(raw[nameAt:nameEnd])
		d.IsConnected = d.Peer != 0
		d.PeerPath = cString(raw[peerNameAt:peerNameEnd])
	}
}

// Stdio returns stdin, stdout and stderr. One that is closed, or of another kind, is the zero value.
func (l Library) Stdio(pid int) (stdio [3]Descriptor, _ error) {
	all, err := l.Descriptors(pid, func(fd int, _ Kind) bool { return fd >= 0 && fd < len(stdio) })
	for _, d := range all {
		stdio[d.FD] = d
	}
	return stdio, err
}
