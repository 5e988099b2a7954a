package hook

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/model/agents"
)

// place is one file that holds some of an agent's hooks.
type place struct {
	*agents.Hook
	path string
	// own is nil for the user's settings.
	own *agents.File
}

// content is for a glance at the file, and is empty if that cannot be read. An edit needs open.
func (p place) content() []byte {
	content, _, _ := files.Read(p.path, maxSettings)
	return files.UTF8(content)
}

// Kinds lists the agents whose hooks can be installed.
func Kinds() []string { return agents.With(func(a *agents.Agent) bool { return a.Hook != nil }) }

// InstalledKinds lists those of them that this user has.
func InstalledKinds() []string {
	return agents.With(func(a *agents.Agent) bool { return a.Hook != nil && isInstalled(a) })
}

// isInstalled also goes by the agent's folder, since an editor's extension or an alias puts no command on the PATH.
func isInstalled(a *agents.Agent) bool {
	if _, err := exec.LookPath(a.Kind); err == nil {
		return true
	}
	folder, err := os.Stat(a.Home.Path(os.Getenv))
	return err == nil && folder.IsDir()
}

// IsMentioned reports whether an agent's files name agtree at all. It can tell that of a file that cannot be edited.
func IsMentioned(kind string) bool {
	places, _ := placesOf(kind)
	return slices.ContainsFunc(places, func(p place) bool { return bytes.Contains(p.content(), []byte("agtree")) })
}

// WhyOff says which setting of an agent keeps it from running any hook, or "".
func WhyOff(kind string) string {
	places, _ := placesOf(kind)
	for _, p := range places {
		if off := p.OffSwitch; off.Path != "" && gjson.GetBytes(p.content(), off.Path).Raw == off.Value {
			return fmt.Sprintf("%s runs no hook while %s is %s in %s", kind, off.Path, off.Value, p.path)
		}
	}
	return ""
}

func placesOf(kind string) (places []place, err error) {
	a := agents.Find(kind)
	if a.Hook == nil {
		return nil, fmt.Errorf("there is no hook for %q; choose from %s", kind, strings.Join(Kinds(), ", "))
	}
	if os.Getenv(a.Home.Variable) == "" && !filepath.IsAbs(os.Getenv("HOME")) {
		return nil, errors.New("HOME is not set, so the agent's settings cannot be found")
	}
	home, err := filepath.Abs(a.Home.Path(os.Getenv))
	if a.Hook.Settings != "" {
		places = append(places, place{Hook: a.Hook, path: filepath.Join(home, a.Hook.Settings)})
	}
	for _, file := range a.Hook.Files {
		places = append(places, place{Hook: a.Hook, path: filepath.Join(home, file.Name), own: &file})
	}
	return places, err
}

// eventOfOurs recognises a command that runs `agtree hook` and nothing else, wherever the
// binary was then. Another program's `hook --event` is told by its name.
func eventOfOurs(command string) (event string, isOurs bool) {
	if bare, guarded := strings.CutPrefix(command, agents.NeverFails); guarded {
		command = strings.TrimSuffix(bare, agents.Quietly)
	}
	match := regexp.MustCompile(`^('[^']*'(?:\\''[^']*')*|[\w./+-]+) hook( --event (` + strings.Join(agents.Events, "|") + `))?$`).FindStringSubmatch(command)
	if match == nil {
		return "", false
	}
	name := filepath.Base(strings.Trim(match[1], "'"))
	self, _ := os.Executable()
	return match[3], name == filepath.Base(self) || regexp.MustCompile(`^agtree([-_.]|$)`).MatchString(name)
}
