package codex

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve makes this process both a daemon and the console of its thread "ours". It sends each request that it gets.
func serve(t *testing.T) (self *model.Agent, requests <-chan string) {
	home, err := os.MkdirTemp("", "link") // short enough for a socket
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	must(t, os.Mkdir(filepath.Join(home, "app-server-control"), 0o700))
	control, err := net.Listen("unix", filepath.Join(home, "app-server-control", "app-server-control.sock"))
	must(t, err)
	console, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	heard := make(chan string, 100)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		for err == nil {
			var frame []byte
			_, frame, err = conn.Read(context.Background())
			request, result := gjson.ParseBytes(frame), "{}"
			heard <- request.Get("method").Str + " " + request.Get("params.turnId").Str
			if request.Get("params.threadId").Str == "ours" {
				result = fmt.Sprintf(`{"data": [{"name": "codex_tui", "httpOrigin": "http://%s", "id": "turn-1", "status": "inProgress"}]}`, console.Addr())
			}
			if id := request.Get("id"); id.Exists() {
				_ = conn.Write(r.Context(), websocket.MessageText, fmt.Appendf(nil, `{"id": %s, "method": "a/question"}%70000s`, id.Raw, ""))
				_ = conn.Write(r.Context(), websocket.MessageText, fmt.Appendf(nil, `{"id": %s, "result": %s}`, id.Raw, result))
			}
		}
	})}
	go func() { _ = server.Serve(control) }()
	t.Cleanup(func() { _, _ = server.Close(), console.Close() })

	p, err := proctable.Read(os.Getpid())
	must(t, err)
	p.Details = &proctable.Details{UID: os.Geteuid(), Places: proctable.Vars("CODEX_HOME=" + home)}
	return &model.Agent{ID: p.ID, Kind: "codex-daemon", Core: &model.Node{Process: &p}, Threads: []*model.Thread{{ID: "ours"}, {ID: "theirs"}}}, heard
}

func TestAThreadIsPairedByItsConsolesPort(t *testing.T) {
	self, _ := serve(t)
	if got := New().Consoles(self, []*model.Agent{self}); len(got) != 1 || got["ours"] != self.ID {
		t.Errorf("got %v", got)
	}
}

func TestOnlyATurnUnderWayIsInterrupted(t *testing.T) {
	self, requests := serve(t)
	for thread, want := range map[string]bool{"ours": true, "theirs": false} {
		did, err := New().Interrupt(self, thread)
		asked := false
		for len(requests) > 0 {
			asked = <-requests == "turn/interrupt turn-1" || asked
		}
		if err != nil || did != want || asked != want {
			t.Errorf("%s: interrupted %t, asked %t, %v", thread, did, asked, err)
		}
	}
}

func TestAnotherProcessesSocketIsToldNothing(t *testing.T) {
	self, requests := serve(t)
	self.ID.PID++
	if _, err := New().Interrupt(self, "ours"); err == nil || len(requests) > 0 {
		t.Errorf("got %v, after %d requests", err, len(requests))
	}
}
