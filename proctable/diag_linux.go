package proctable

import (
	"encoding/binary"
	"errors"
	"syscall"

	"golang.org/x/sys/unix"
)

// anyState is the set of all states of a socket.
const anyState = ^uint32(0)

var errDiag = errors.New("sock_diag refused")

// diag asks sock_diag about the sockets of our network namespace, and hands each answer to visit.
func diag(request []byte, dump bool, buffer []byte, visit func(message []byte)) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer procDir(fd).close()
	flags := uint16(unix.NLM_F_REQUEST)
	if dump {
		flags |= unix.NLM_F_DUMP
	}
	packet := append(make([]byte, unix.NLMSG_HDRLEN), request...)
	binary.NativeEndian.PutUint32(packet, uint32(len(packet)))
	binary.NativeEndian.PutUint16(packet[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(packet[6:], flags)
	if _, err := unix.Write(fd, packet); err != nil {
		return err
	}
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return err
		}
		for _, m := range messages {
			switch {
			case m.Header.Type == unix.SOCK_DIAG_BY_FAMILY:
				visit(m.Data)
				if !dump {
					return nil
				}
			case m.Header.Type == unix.NLMSG_DONE && len(m.Data) >= 4 && binary.NativeEndian.Uint32(m.Data) == 0:
				return nil
			default:
				return errDiag
			}
		}
	}
}

// eachTCP visits the TCP sockets, v4 and v6, that are in a set of states.
func eachTCP(states uint32, buffer []byte, visit func(tcpSocket)) error {
	const showInfo = 2
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		request := make([]byte, 56) // struct inet_diag_req_v2
		request[0], request[1], request[2] = family, unix.IPPROTO_TCP, showInfo
		binary.NativeEndian.PutUint32(request[4:], states)
		err := diag(request, true, buffer, func(message []byte) {
			if s, ok := parseTCP(message); ok {
				visit(s)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eachUnix visits the Unix sockets that are in a set of states or, given an inode, just that one.
func eachUnix(states uint32, inode uint64, buffer []byte, visit func(unixSocket)) error {
	const showName, showPeer, showWaiting = 1, 4, 8
	request := make([]byte, 24) // struct unix_diag_req
	request[0] = unix.AF_UNIX
	binary.NativeEndian.PutUint32(request[4:], states)
	binary.NativeEndian.PutUint32(request[8:], uint32(inode))
	binary.NativeEndian.PutUint32(request[12:], showName|showPeer|showWaiting)
	binary.NativeEndian.PutUint64(request[16:], ^uint64(0)) // no cookie
	return diag(request, inode == 0, buffer, func(message []byte) {
		if s, ok := parseUnix(message); ok {
			visit(s)
		}
	})
}
