package proctable

import (
	"encoding/binary"
	"hash/fnv"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Traffic tells the use of network sockets, which ReadIO misses. It reads the kernel's tables once, when first asked.
type Traffic struct {
	// bySocket has a digest of each TCP socket's bytes, and byPort one of the connections to each port, ended ones too.
	bySocket map[uint64]uint64
	byPort   map[uint16]uint64
	listens  map[uint64]uint16
	udp      map[uint64]bool
}

// Of returns a number that changes with a process's TCP traffic. It is not told of one that has a UDP socket, which counts nothing.
func (t *Traffic) Of(pid int) (digest uint64, told bool) {
	told = true
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	var sockets []uint64
	eachDescriptor(pid, *buffer, func(link []byte) {
		if inode := bracketed(link, "socket:["); inode != 0 {
			sockets = append(sockets, inode)
		}
	})
	if len(sockets) > 0 && t.udp == nil {
		t.read()
	}
	for _, inode := range sockets {
		if digest, told = digest+t.bySocket[inode], told && !t.udp[inode]; t.listens[inode] != 0 {
			digest += t.byPort[t.listens[inode]]
		}
	}
	return digest, told
}

func (t *Traffic) read() {
	const stateAt, addressesAt, cookieEnd, attributesAt, withInfo, bytesAt, bytesEnd = 1, 4, 52, 72, 2, 120, 136
	t.bySocket, t.byPort, t.listens, t.udp = map[uint64]uint64{}, map[uint16]uint64{}, map[uint64]uint16{}, map[uint64]bool{}
	buffer := make([]byte, 32<<10)
	digest := func(data []byte) uint64 {
		h := fnv.New64a()
		_, _ = h.Write(data)
		return h.Sum64()
	}
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		request := make([]byte, 56) // struct inet_diag_req_v2
		request[0], request[1], request[2] = family, unix.IPPROTO_TCP, 1<<(withInfo-1)
		binary.NativeEndian.PutUint32(request[4:], ^uint32(0))
		_ = diag(request, true, buffer, func(message []byte) {
			s, ok := parseTCP(message)
			if !ok {
				return
			} else if message[stateAt] == tcpListen {
				t.listens[s.inode] = s.local.Port()
				return
			}
			t.byPort[s.local.Port()] += digest(message[addressesAt:cookieEnd])
			t.byPort[s.remote.Port()] += digest(message[addressesAt:cookieEnd])
			for rest := message[attributesAt:]; len(rest) >= 4; {
				size := min(max(int(binary.NativeEndian.Uint16(rest)), 4), len(rest))
				if info := rest[4:size]; binary.NativeEndian.Uint16(rest[2:]) == withInfo && len(info) >= bytesEnd {
					t.bySocket[s.inode] = digest(info[bytesAt:bytesEnd]) // of struct tcp_info: bytes_acked and bytes_received
				}
				rest = rest[min((size+3)&^3, len(rest)):]
			}
		})
	}
	for _, table := range []string{"/proc/net/udp", "/proc/net/udp6"} {
		const inodeAt = 9
		lines, _ := os.ReadFile(table)
		for line := range strings.Lines(string(lines)) {
			if fields := strings.Fields(line); len(fields) > inodeAt {
				inode, _ := strconv.ParseUint(fields[inodeAt], 10, 64)
				t.udp[inode] = true
			}
		}
	}
}
