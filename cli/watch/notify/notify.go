// Package notify shows a short message to the user: on the desktop, or else in tmux.
//
// Its one rule: the message stays text, whichever program draws it.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/agtree/agtree/engine/systemd"
	"github.com/agtree/agtree/internal/text"
)

// Caveat says why a notice that a system has taken may not be shown, or "".
func Caveat(system string) string {
	if system != "darwin" {
		return ""
	}
	return "macOS drops notices without a word until Script Editor may notify; " +
		"run `display notification \"test\"` in that app once, and allow it"
}

// Send shows a message on the desktop, and in tmux unless that is known to have worked. It says why neither took it.
func Send(ctx context.Context, system, title, body string) error {
	title, body = text.Clean(title), text.Clean(body)
	desktop := byBus
	if system == "darwin" {
		desktop = byAppleScript
	}
	first := desktop(ctx, title, body)
	if first == nil && Caveat(system) == "" {
		return nil
	}
	if second := byTmux(ctx, title+": "+body); first != nil && second != nil {
		return fmt.Errorf("neither the desktop (%w) nor tmux (%w) could show it", first, second)
	}
	return nil
}

func byBus(ctx context.Context, title, body string) error {
	const name, path, usualTime = "org.freedesktop.Notifications", "/org/freedesktop/Notifications", int32(-1)
	conn, err := systemd.SessionBus(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	server := conn.Object(name, path)
	var capabilities []string
	if server.CallWithContext(ctx, name+".GetCapabilities", 0).Store(&capabilities) != nil || slices.Contains(capabilities, "body-markup") {
		body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(body)
	}
	return server.CallWithContext(ctx, name+".Notify", 0, "agtree", uint32(0), "utilities-system-monitor", title, body, []string{}, map[string]dbus.Variant{}, usualTime).Err
}

func byAppleScript(ctx context.Context, title, body string) error {
	_, err := run(ctx, "osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", "--", title, body)
	return err
}

func byTmux(ctx context.Context, message string) error {
	clients, err := run(ctx, "tmux", "list-clients", "-F", "#{client_name}")
	if err != nil || clients == "" {
		return cmp.Or(err, errors.New("no client is attached"))
	}
	// tmux expands a format, in which #(…) runs a command, and ends a command at a last semicolon.
	literal := strings.NewReplacer("#[", "## [", "#", "##", "%", "%%").Replace(message) + " "
	for client := range strings.FieldsSeq(clients) {
		_, err = run(ctx, "tmux", "display-message", "-d", "8000", "-c", client, "--", literal)
	}
	return err
}

func run(ctx context.Context, argv ...string) (string, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.WaitDelay = 100 * time.Millisecond
	output, err := cmd.Output()
	return string(output), err
}
