package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// Host is a machine that is reached by a command of its own.
type Host struct {
	Name    string   `toml:"name"`
	Command []string `toml:"command"`
}

// hostName is what ssh takes as a destination, and can be neither an option nor a word of a shell.
var hostName = text.Pattern(`^[\w\[][\w.@:/+\[\]-]*$`)

func checkHostName(name string) error {
	if !hostName().MatchString(name) || strings.Contains(name, "@-") || strings.Contains(name, "/-") {
		return fmt.Errorf("%q is not a host's name; give one as ssh takes it, such as dev or me@dev.example.com", name)
	}
	return nil
}

func checkHosts(f *file) (string, error) {
	for i, h := range f.Hosts {
		h.Name = strings.TrimSpace(h.Name)
		key, err := "name", checkHostName(h.Name)
		switch {
		case err != nil:
		case h.Name == view.Local:
			err = errors.New("local is this machine; give the host another name")
		case slices.ContainsFunc(f.Hosts[:i], func(other *Host) bool { return other.Name == h.Name }):
			err = fmt.Errorf("two hosts are called %q", h.Name)
		case len(h.Command) == 0 || h.Command[0] == "":
			err = errors.New(`a host needs a command that runs agtree serve there, such as ["docker", "exec", "-i", "box", "agtree", "serve"]`)
		}
		if err != nil {
			return "host." + strconv.Itoa(i) + "." + key, err
		}
	}
	return "", nil
}

// HostCommand returns what reaches a host: its own command, or else the user's ssh.
func (c *Config) HostCommand(name string) ([]string, error) {
	if i := slices.IndexFunc(c.Hosts, func(h *Host) bool { return h.Name == name }); i >= 0 {
		return c.Hosts[i].Command, nil
	}
	return []string{
		"ssh", "-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10", "-o",
		"ServerAliveInterval=5", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none",
		"--", name, "agtree", "serve",
	}, checkHostName(name)
}
