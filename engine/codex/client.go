package codex

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/tidwall/gjson"
)

// errRefused is the daemon's own answer to one request, after which others can still be made.
var errRefused = errors.New("the daemon refused")

type params = map[string]any

const maxMessage = 8 << 20

// client is one JSON-RPC conversation with the daemon, which may last for patience.
type client struct {
	socket *websocket.Conn
	lastID int64
}

// dial hangs up on a socket that is not served by the process with this pid.
func dial(path string, pid int) (c *client, err error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = conn.Close()
		}
	}()
	if peerPID(conn) != pid {
		return nil, fmt.Errorf("%s is not served by pid %d", path, pid)
	}
	if err = conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return nil, err
	}
	checked := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	c = &client{}
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: checked}}
	if c.socket, _, err = websocket.Dial(context.Background(), "ws://localhost/", options); err != nil {
		return nil, err
	}
	c.socket.SetReadLimit(maxMessage)
	if _, err = c.call("initialize", params{"clientInfo": params{"name": "agtree", "version": "1"}}); err != nil {
		return nil, err
	}
	return c, c.tell(params{"method": "initialized"})
}

func (c *client) close() { _ = c.socket.CloseNow() }

func (c *client) tell(message params) error {
	return wsjson.Write(context.Background(), c.socket, message)
}

// call passes over notifications, and answers none of the daemon's own requests.
func (c *client) call(method string, with params) (gjson.Result, error) {
	c.lastID++
	if err := c.tell(params{"id": c.lastID, "method": method, "params": with}); err != nil {
		return gjson.Result{}, err
	}
	for {
		_, received, err := c.socket.Read(context.Background())
		if err != nil {
			return gjson.Result{}, err
		}
		switch message := gjson.ParseBytes(received); {
		case message.Get("id").Int() != c.lastID || message.Get("method").Exists():
		case message.Get("error").Exists():
			return gjson.Result{}, fmt.Errorf("%w %s: %s", errRefused, method, message.Get("error.message").Str)
		default:
			return message.Get("result"), nil
		}
	}
}
