package proctable

import (
	"bytes"
	"encoding/binary"
	"strconv"
)

const tcpListen = 10

// listeners maps the inode of each listening socket to its port.
type listeners map[uint64]int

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
			l[n] = int(port)
		}
	}
}

// addDiag adds the socket in one struct inet_diag_msg.
func (l listeners) addDiag(message []byte) {
	const stateAt, portAt, inodeAt, size = 1, 4, 68, 72
	if len(message) >= size && message[stateAt] == tcpListen {
		l[uint64(binary.NativeEndian.Uint32(message[inodeAt:]))] = int(binary.BigEndian.Uint16(message[portAt:]))
	}
}
