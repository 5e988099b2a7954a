package proctable

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// procSource reads descriptors from /proc, and sockets from sock_diag.
type procSource struct {
	buffer []byte
	// network is our own network namespace.
	network uint64
	local   timedTable
	// inet has the TCP and UDP sockets of each network namespace.
	inet map[uint64]timedTable
}

type timedTable struct {
	socketTable
	// read is on the boot clock.
	read time.Duration
}

func newDescriptorSource() descriptorSource {
	src := &procSource{buffer: make([]byte, 32<<10), inet: map[uint64]timedTable{}}
	src.network = bracketed(procDir(unix.AT_FDCWD).link("/proc/self/ns/net", src.buffer), "net:[")
	return src
}

// sockets reads only the tables that it needs, since each is of the whole machine.
func (src *procSource) sockets(pid int, h *Holdings, since time.Duration) (channels []Channel) {
	for _, held := range h.sockets {
		if src.local.socketTable[held.End] != nil || src.inet[h.network].socketTable[held.End] == nil {
			src.updateLocal(since)
		}
		found := src.local.socketTable[held.End]
		if found == nil {
			src.updateInet(pid, h.network, since)
			found = src.inet[h.network].socketTable[held.End]
		}
		for _, c := range found {
			c.FD = held.FD
			channels = append(channels, c)
		}
	}
	return channels
}

func (src *procSource) updateLocal(since time.Duration) {
	if src.local.socketTable != nil && src.local.read >= since {
		return
	}
	var all []unixSocket
	began := bootClock()
	_ = eachUnix(anyState, 0, src.buffer, func(s unixSocket) { all = append(all, s) })
	src.local = timedTable{tableOfUnix(all), began}
}

// updateInet reads a namespace's sockets through one of its processes, unless sock_diag answers for it.
func (src *procSource) updateInet(pid int, network uint64, since time.Duration) {
	if was, isKnown := src.inet[network]; isKnown && was.read >= since {
		return
	}
	began := bootClock()
	maps.DeleteFunc(src.inet, func(_ uint64, old timedTable) bool { return began-old.read > time.Minute })
	folder := "/proc/" + strconv.Itoa(pid) + "/net/"

	var all []tcpSocket
	if network != src.network || eachTCP(anyState, src.buffer, func(s tcpSocket) { all = append(all, s) }) != nil {
		all = readInetTables(folder + "tcp")
	}
	table := tableOfTCP(all)
	for _, udp := range readInetTables(folder + "udp") {
		c := Channel{Kind: Datagram, End: socketEnd(udp.inode)}
		if udp.remote.Port() == 0 {
			c.Port = int(udp.local.Port())
		}
		table[c.End] = []Channel{c}
	}
	src.inet[network] = timedTable{table, began}
}

// readInetTables reads a table such as /proc/net/tcp, and its twin for IPv6 if there is one.
func readInetTables(path string) []tcpSocket {
	v4, _ := os.ReadFile(path)
	v6, _ := os.ReadFile(path + "6")
	return parseInetTable(append(v4, v6...))
}

// TCP returns the TCP channels of this machine's own network, whoever holds them.
func (*Descriptors) TCP(*Snapshot) []Channel { return TCPInside(os.Getpid()) }

// TCPInside returns the TCP channels of the network that a process is in.
func TCPInside(pid int) []Channel {
	table := tableOfTCP(readInetTables("/proc/" + strconv.Itoa(pid) + "/net/tcp"))
	return slices.Concat(slices.Collect(maps.Values(table))...)
}

// NetworkBytes returns how much has passed in and out of the network that a process is in.
func NetworkBytes(pid int) (sent, received uint64, _ error) {
	const receivedAt, sentAt = 0, 8
	table, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/net/dev")
	for line := range bytes.Lines(table) {
		device, counts, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
		if fields := bytes.Fields(counts); len(fields) > sentAt && string(device) != "lo" {
			in, _ := number(fields[receivedAt])
			out, _ := number(fields[sentAt])
			sent, received = sent+out, received+in
		}
	}
	return sent, received, err
}

// ListenerOn reports whether anything listens on a Unix socket, whose path holds no symbolic link.
// It also returns a process that can be seen to do so, or nil.
func ListenerOn(s *Snapshot, path string) (listener *Process, isListening bool) {
	buffer, inodes := make([]byte, 32<<10), map[uint64]bool{}
	_ = eachUnix(1<<tcpListen, 0, buffer, func(socket unixSocket) {
		bound := socketName(socket.name)
		if filepath.Base(bound) != filepath.Base(path) {
			return
		}
		if resolved, _ := filepath.EvalSymlinks(bound); resolved == path {
			inodes[socket.inode] = true
		}
	})
	for i := len(s.Processes) - 1; i >= 0 && len(inodes) > 0 && listener == nil; i-- {
		eachDescriptor(s.Processes[i].PID, buffer, func(link []byte) {
			if inodes[bracketed(link, "socket:[")] {
				listener = &s.Processes[i]
			}
		})
	}
	return listener, len(inodes) > 0
}
