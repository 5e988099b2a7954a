package systemd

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

// ErrNoBus means that this user has no session bus.
var ErrNoBus = errors.New("there is no session bus")

// SessionBus connects to the user's D-Bus, until the context ends. It never starts one.
func SessionBus(ctx context.Context) (*dbus.Conn, error) {
	address := os.Getenv("DBUS_SESSION_BUS_ADDRESS")
	if address == "" || strings.HasPrefix(address, "autolaunch:") {
		socket := filepath.Join(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/run/user/"+strconv.Itoa(os.Geteuid())), "bus")
		if _, err := os.Stat(socket); err != nil {
			return nil, ErrNoBus
		}
		address = "unix:path=" + dbus.EscapeBusAddressValue(socket)
	}
	return dbus.Connect(address, dbus.WithContext(ctx))
}
