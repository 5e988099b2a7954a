package docker

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/dockercli"
	"github.com/agtree/agtree/proctable"
)

// ClientVariables are those that must be read of a process, to tell which engine it talks to, and about which project.
var ClientVariables = []string{
	dockercli.HostVariable, dockercli.ContextVariable, dockercli.ConfigVariable, dockercli.FileVariable, dockercli.ProjectVariable,
}

// clients keeps what was found out about each client, for as long as its details hold.
type clients map[proctable.ID]knownClient

type knownClient struct {
	details *proctable.Details
	model.ClientFacts
}

// in returns the clients that run in a snapshot, and forgets the rest.
func (known *clients) in(s *proctable.Snapshot) (running []model.ClientFacts) {
	now := clients{}
	for i := range s.Processes {
		p := &s.Processes[i]
		k := (*known)[p.ID]
		if k.details != p.Details {
			command := model.ClientCommand(p)
			if command == nil {
				continue
			}
			k = knownClient{p.Details, describeClient(p, command)}
		}
		now[p.ID], running = k, append(running, k.ClientFacts)
	}
	*known = now
	return running
}

func describeClient(p *proctable.Process, command *dockercli.Command) model.ClientFacts {
	k := model.ClientFacts{Process: p.ID, Command: command, Folder: proctable.Cwd(p.PID)}
	k.ComposeFolder = resolveIn(k.Folder, command.ProjectFolder())
	if files := filepath.SplitList(p.Places.Get(dockercli.FileVariable)); len(files) > 0 && command.ProjectFolder() == "" {
		k.ComposeFolder = resolveIn(k.Folder, filepath.Dir(files[0]))
	}
	k.ComposeProject = cmp.Or(command.Project(), p.Places.Get(dockercli.ProjectVariable))
	k.Address = addressOf(p, command, k.Folder)
	if socket, isLocal := localSocket(k.Address); isLocal {
		k.Address = resolveIn(k.Folder, socket)
	}
	return k
}

// addressOf chooses an engine as the docker command does.
func addressOf(p *proctable.Process, command *dockercli.Command, folder string) string {
	if host := cmp.Or(command.Host(), p.Places.Get(dockercli.HostVariable)); host != "" && command.Context() == "" {
		return host
	}
	if strings.HasPrefix(p.Name, podman) { // which has no contexts
		return ""
	}
	usual := filepath.Join(p.Places.Get("HOME"), ".docker")
	config := dockerConfig(resolveIn(folder, cmp.Or(command.Config(), p.Places.Get(dockercli.ConfigVariable), usual)))
	if config == "" {
		return ""
	}
	return config.contexts()[cmp.Or(command.Context(), p.Places.Get(dockercli.ContextVariable), config.currentContext())]
}

// resolveIn returns what a path that was typed in a folder leads to, or "" if that cannot be told.
func resolveIn(folder, path string) string {
	switch {
	case filepath.IsAbs(path):
		return resolve(path)
	case path == "" || folder == "":
		return ""
	}
	return resolve(filepath.Join(folder, path))
}

// resolve leaves a path as it is if it leads nowhere.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return resolved
	}
	return path
}
