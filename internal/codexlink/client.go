package codexlink

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/tidwall/gjson"
)

const maxMessage = 8 << 20

type params = map[string]any

// client is one JSON-RPC conversation with the daemon, a message to a frame.
type client struct {
	conn   *websocket.Conn
	lastID int64
}

// dial hangs up on a socket that is not served by the process with this pid.
func dial(ctx context.Context, socket string, pid int) (*client, error) {
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, "unix", socket)
		if err == nil && peerPID(conn.(*net.UnixConn)) != pid {
			return nil, errors.Join(fmt.Errorf("%s is not served by pid %d", socket, pid), conn.Close())
		}
		return conn, err
	}}
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}}) //nolint:bodyclose // Dial owns it
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessage)
	c := &client{conn: conn}
	if _, err = c.call(ctx, "initialize", params{"clientInfo": params{"name": "agtree", "version": "1"}}); err == nil {
		err = wsjson.Write(ctx, conn, params{"method": "initialized"})
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *client) close() { _ = c.conn.CloseNow() }

// call passes over notifications, and answers none of the daemon's own requests.
func (c *client) call(ctx context.Context, method string, with params) (gjson.Result, error) {
	c.lastID++
	if err := wsjson.Write(ctx, c.conn, params{"id": c.lastID, "method": method, "params": with}); err != nil {
		return gjson.Result{}, err
	}
	for {
		_, frame, err := c.conn.Read(ctx)
		if err != nil {
			return gjson.Result{}, err
		}
		switch message := gjson.ParseBytes(frame); {
		case message.Get("id").Int() != c.lastID || message.Get("method").Exists():
		case message.Get("error").Exists():
			return gjson.Result{}, fmt.Errorf("%s: %s", method, message.Get("error.message").Str)
		default:
			return message.Get("result"), nil
		}
	}
}
