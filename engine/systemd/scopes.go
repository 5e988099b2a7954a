// Package systemd puts an agent under ceilings, in a transient scope of systemd, and reads such scopes.
//
// Its one rule: it touches no unit and no cgroup but its own, and none at all where pid 1 is not systemd.
package systemd

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

const slice, unitFormat = "agtree.slice", "agtree-%d-%d.scope"

func unit(agent proctable.ID) string { return fmt.Sprintf(unitFormat, agent.PID, agent.Start) }

// managerFolder is the cgroup of a user's manager, or of the system's for root.
func managerFolder(uid int) string {
	if uid == 0 {
		return "/sys/fs/cgroup"
	}
	return fmt.Sprintf("/sys/fs/cgroup/user.slice/user-%[1]d.slice/user@%[1]d.service", uid)
}

func hasSystemd(s *proctable.Snapshot) bool {
	init := s.Find(1)
	return init != nil && init.Name == "systemd" && !s.Foreign
}

// Read returns the scopes of root and of this user or, for root, of every user.
func Read(s *proctable.Snapshot) (scopes []model.Scope) {
	if !hasSystemd(s) {
		return nil
	}
	managers := []string{managerFolder(os.Geteuid()), managerFolder(0)}
	if os.Geteuid() == 0 {
		managers, _ = filepath.Glob("/sys/fs/cgroup/user.slice/user-*.slice/user@*.service")
		managers = append(managers, managerFolder(0))
	}
	for _, manager := range managers {
		entries, _ := os.ReadDir(filepath.Join(manager, slice))
		for _, entry := range entries {
			var agent proctable.ID
			if _, err := fmt.Sscanf(entry.Name(), unitFormat, &agent.PID, &agent.Start); err == nil {
				scopes = append(scopes, read(filepath.Join(manager, slice, entry.Name()), agent))
			}
		}
	}
	return scopes
}

func read(folder string, agent proctable.ID) model.Scope {
	words := func(file string) []string {
		content, _ := os.ReadFile(filepath.Join(folder, file))
		return strings.Fields(string(content))
	}
	// number returns the one after a word, or the first. "max" is 0.
	number := func(file, after string) (n int) {
		all := append([]string{""}, words(file)...)
		for i := 1; i < len(all); i++ {
			if all[i-1] == after {
				n, _ = strconv.Atoi(all[i])
			}
		}
		return n
	}
	scope := model.Scope{
		Agent: agent, Limits: view.Limits{OOMKills: number("memory.events", "oom_kill"), TasksRefused: number("pids.events", "max")},
	}
	scope.Limits.Memory, scope.Limits.Tasks = int64(number("memory.max", "")), number("pids.max", "")
	if quota := number("cpu.max", ""); quota > 0 {
		scope.Limits.CPU = quota * 100 / max(number("cpu.max", strconv.Itoa(quota)), 1)
	}
	for _, word := range words("cgroup.procs") {
		if pid, err := strconv.Atoi(word); err == nil && pid > 0 {
			scope.PIDs = append(scope.PIDs, pid)
		}
	}
	return scope
}
