package docker

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/model/dockercli"
)

// dockerConfig is a folder of the docker command's settings.
type dockerConfig string

// contexts returns the address of each of its contexts, by name.
func (folder dockerConfig) contexts() map[string]string {
	addresses := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(string(folder), "contexts/meta"))
	for _, entry := range entries {
		var meta struct {
			Name      string
			Endpoints struct{ Docker struct{ Host string } }
		}
		if folder.decode(filepath.Join("contexts/meta", entry.Name(), "meta.json"), &meta) {
			addresses[meta.Name] = meta.Endpoints.Docker.Host
		}
	}
	return addresses
}

// currentContext decodes nothing else of the file, which also holds logins.
func (folder dockerConfig) currentContext() string {
	var settings struct{ CurrentContext string }
	folder.decode("config.json", &settings)
	return settings.CurrentContext
}

func (folder dockerConfig) decode(name string, into any) bool {
	const most = 1 << 20
	content, _, err := files.Read(filepath.Join(string(folder), name), most)
	return err == nil && json.Unmarshal(content, into) == nil
}

// contextSockets returns the local sockets of all of this user's contexts, since any command may choose any of them.
func contextSockets() (sockets []string) {
	folder := dockerConfig(cmp.Or(os.Getenv(dockercli.ConfigVariable), inHome(".docker")))
	for _, address := range folder.contexts() {
		if socket, isLocal := localSocket(address); isLocal {
			sockets = append(sockets, socket)
		}
	}
	return sockets
}
