package codexlink

import (
	"bufio"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
)

const maxMessage = 8 << 20

// The opcodes of RFC 6455, and the top bits of a frame's first two bytes.
const (
	opText, opClose, opPing, opPong = 1, 8, 9, 10
	final, masked                   = 0x80, 0x80
)

// socket is the client's end of a WebSocket, with no extensions.
type socket struct {
	net.Conn
	in *bufio.Reader
}

func upgrade(conn net.Conn) (*socket, error) {
	s, key := &socket{conn, bufio.NewReader(conn)}, make([]byte, 16)
	_, _ = rand.Read(key)
	_, err := fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"+
		"Sec-WebSocket-Key: %s\r\nSec-WebSocket-Version: 13\r\n\r\n", base64.StdEncoding.EncodeToString(key))
	for first := true; err == nil; first = false {
		var line []byte
		switch line, err = s.in.ReadSlice('\n'); {
		case err == nil && first && !strings.HasPrefix(string(line), "HTTP/1.1 101"):
			err = errors.New("the daemon does not speak WebSocket")
		case string(line) == "\r\n":
			return s, nil
		}
	}
	return nil, err
}

// send takes a payload under 64 KB.
func (s *socket) send(opcode byte, payload []byte) error {
	frame := []byte{final | opcode, masked | byte(min(len(payload), 126))}
	if len(payload) >= 1<<16 {
		return errors.New("the request is too long")
	} else if len(payload) >= 126 {
		frame = binary.BigEndian.AppendUint16(frame, uint16(len(payload)))
	}
	var mask [4]byte
	_, _ = rand.Read(mask[:])
	frame = append(frame, mask[:]...)
	for i, b := range payload {
		frame = append(frame, b^mask[i%len(mask)])
	}
	_, err := s.Write(frame)
	return err
}

// receive returns the next whole message, and answers any ping before it.
func (s *socket) receive() (message []byte, err error) {
	for {
		head, payload, err := s.frame(maxMessage - len(message))
		switch opcode := head & 0x0f; {
		case err != nil:
			return nil, err
		case opcode == opClose:
			return nil, io.EOF
		case opcode == opPing:
			_ = s.send(opPong, payload)
		case opcode != opPong:
			if message = append(message, payload...); head&final != 0 {
				return message, nil
			}
		}
	}
}

func (s *socket) frame(room int) (head byte, payload []byte, err error) {
	var start [2]byte
	if _, err = io.ReadFull(s.in, start[:]); err != nil {
		return 0, nil, err
	}
	length := uint64(start[1] &^ masked)
	if width := map[uint64]int{126: 2, 127: 8}[length]; width > 0 {
		var wide [8]byte
		_, err = io.ReadFull(s.in, wide[8-width:])
		length = binary.BigEndian.Uint64(wide[:])
	}
	if err != nil || length > uint64(room) {
		return 0, nil, errors.Join(errors.New("the daemon's answer is cut short, or too long"), err)
	}
	payload = make([]byte, length)
	_, err = io.ReadFull(s.in, payload)
	return start[0], payload, err
}
