package systemd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

const (
	systemd  = "org.freedesktop.systemd1"
	infinity = uint64(math.MaxUint64)
)

// Manager is this user's systemd.
type Manager struct {
	ctx    context.Context
	object dbus.BusObject
}

type property struct {
	Name  string
	Value dbus.Variant
}

// Open connects to the manager until the context ends, or says why there is none. It starts none.
func Open(ctx context.Context, s *proctable.Snapshot) (*Manager, error) {
	if runtime.GOOS == "darwin" {
		return nil, errors.New("ceilings are not on macOS, which has no cgroups")
	}
	if !hasSystemd(s) {
		return nil, errors.New("ceilings need systemd, and it is not running here")
	}
	if _, err := os.Stat("/sys/fs/cgroup/cgroup.controllers"); err != nil {
		return nil, errors.New("ceilings need cgroup v2, which this machine does not use")
	}
	connect := SessionBus
	if os.Geteuid() == 0 {
		connect = func(ctx context.Context) (*dbus.Conn, error) { return dbus.ConnectSystemBus(dbus.WithContext(ctx)) }
	}
	conn, err := connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("ceilings need your own systemd manager, but %w; a login or `loginctl enable-linger` starts one", err)
	}
	m := &Manager{ctx, conn.Object(systemd, "/org/freedesktop/systemd1")}
	if err := m.awaitAnswer(); err != nil {
		return nil, fmt.Errorf("ceilings need your own systemd manager, which does not answer: %w", err)
	}
	return m, nil
}

// awaitAnswer allows for a bus that this very connection has started, and that the manager has yet to join.
func (m *Manager) awaitAnswer() error {
	const joinTime, pollEvery = 2 * time.Second, 20 * time.Millisecond
	for deadline := time.Now().Add(joinTime); ; time.Sleep(pollEvery) {
		err := m.object.CallWithContext(m.ctx, "org.freedesktop.DBus.Peer.Ping", dbus.FlagNoAutoStart).Err
		if err == nil || m.ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// Lacks names the controllers that this user has not been given, of those that some ceilings need.
func Lacks(c view.Ceilings) (lacking []string) {
	given, _ := os.ReadFile(filepath.Join(managerFolder(os.Geteuid()), "cgroup.controllers"))
	for name, needed := range map[string]bool{"cpu": c.CPU > 0, "memory": c.Memory > 0, "pids": c.Tasks > 0} {
		if needed && !slices.Contains(strings.Fields(string(given)), name) {
			lacking = append(lacking, name)
		}
	}
	slices.Sort(lacking)
	return lacking
}

func (m *Manager) call(method string, args ...any) error {
	return m.object.CallWithContext(m.ctx, systemd+".Manager."+method, dbus.FlagNoAutoStart, args...).Err
}

// Scope returns an agent's as the kernel has it now. One that does not exist has no process.
func (m *Manager) Scope(agent proctable.ID) model.Scope {
	return read(filepath.Join(managerFolder(os.Geteuid()), slice, unit(agent)), agent)
}

// Enclose moves an agent's core into a scope of its own, unless it is there, and waits for that.
func (m *Manager) Enclose(agent proctable.ID) error {
	isInside := func() bool { return slices.Contains(m.Scope(agent).PIDs, agent.PID) }
	if isInside() {
		return nil
	}
	if len(m.Scope(agent).PIDs) > 0 {
		return m.Attach(agent, agent.PID)
	}
	properties := []property{
		{"Description", dbus.MakeVariant("agtree's ceilings on pid " + agent.String())},
		{"Slice", dbus.MakeVariant(slice)},
		{"PIDs", dbus.MakeVariant([]uint32{uint32(agent.PID)})},
		{"Delegate", dbus.MakeVariant(true)},
		{"TasksMax", dbus.MakeVariant(infinity)},
		{"CollectMode", dbus.MakeVariant("inactive-or-failed")},
		{"OOMPolicy", dbus.MakeVariant("continue")},
	}
	none := []struct {
		Name       string
		Properties []property
	}{}
	err := m.call("StartTransientUnit", unit(agent), "fail", properties, none)
	if err != nil && strings.Contains(err.Error(), "OOMPolicy") { // an older systemd has none for a scope, and continues
		err = m.call("StartTransientUnit", unit(agent), "fail", properties[:len(properties)-1], none)
	}
	for err == nil && !isInside() {
		time.Sleep(5 * time.Millisecond)
		if m.ctx.Err() != nil {
			return errors.New("systemd did not move it into a scope")
		}
	}
	return err
}

// Attach moves one more process into an agent's scope.
func (m *Manager) Attach(agent proctable.ID, pid int) error {
	return m.call("AttachProcessesToUnit", unit(agent), "", []uint32{uint32(pid)})
}

// Set changes the ceilings that are not zero or, if all are, lifts them all.
// Under one on memory there is no swap, so a hog is killed and does not thrash.
func (m *Manager) Set(agent proctable.ID, c view.Ceilings) error {
	var properties []property
	set := func(isAsked bool, name string, value uint64) {
		if c == (view.Ceilings{}) {
			isAsked, value = true, infinity
		}
		if isAsked {
			properties = append(properties, property{name, dbus.MakeVariant(value)})
		}
	}
	set(c.Memory > 0, "MemoryMax", uint64(c.Memory))
	set(c.Memory > 0, "MemorySwapMax", 0)
	set(c.CPU > 0, "CPUQuotaPerSecUSec", uint64(c.CPU)*10_000)
	set(c.Tasks > 0, "TasksMax", uint64(c.Tasks))
	return m.call("SetUnitProperties", unit(agent), true, properties)
}
