package metrics

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/netutil"
)

const (
	timeout = 5 * time.Second
	// mostConnections keeps idle clients from taking the descriptors that a stop needs.
	mostConnections = 32
)

// Address reads PORT, :PORT or HOST:PORT. Without a host it is loopback.
func Address(written string) (string, error) {
	written = strings.TrimSpace(written)
	if !strings.Contains(written, ":") {
		written = ":" + written
	}
	host, port, err := net.SplitHostPort(written)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", fmt.Errorf("%q is not an address; write :9464, or HOST:9464", strings.TrimPrefix(written, ":"))
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// Serve answers GET /metrics, and nothing else, until the context ends. It returns once it listens.
func (m *Metrics) Serve(ctx context.Context, address string) (net.Addr, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(m.Text())
	})
	server := &http.Server{
		Handler: routes, ReadTimeout: timeout, WriteTimeout: 2 * timeout, IdleTimeout: timeout, MaxHeaderBytes: 16 << 10,
		DisableGeneralOptionsHandler: true, ErrorLog: log.New(io.Discard, "", 0),
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(netutil.LimitListener(listener, mostConnections)) }()
	return listener.Addr(), nil
}
