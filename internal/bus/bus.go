// Package bus connects to the user's D-Bus.
//
// Its one rule: it never starts a bus, and never waits for one beyond its context.
package bus

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/godbus/dbus/v5"
)

// ErrNone means that this user has no session bus.
var ErrNone = errors.New("there is no session bus")

// Session connects to the session bus. The connection ends with the context.
func Session(ctx context.Context) (*dbus.Conn, error) {
	address := os.Getenv("DBUS_SESSION_BUS_ADDRESS")
	if address == "" || strings.HasPrefix(address, "autolaunch:") {
		socket := filepath.Join(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/run/user/"+strconv.Itoa(os.Geteuid())), "bus")
		if _, err := os.Stat(socket); err != nil {
			return nil, ErrNone
		}
		address = "unix:path=" + dbus.EscapeBusAddressValue(socket)
	}
	return dbus.Connect(address, dbus.WithContext(ctx))
}
