package model

import (
	_ "embed"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/agtree/agtree/internal/agents"
)

//go:embed catalog.toml
var builtinText string

// Match says which processes an entry of the catalog means. Arguments only
// narrow a match of the program: one that merely mentions an agent is not one.
type Match struct {
	// Programs are matched against the executable and argv[0].
	Programs []string `toml:"programs"`
	// Scripts are matched against what an interpreter runs.
	Scripts    []string `toml:"scripts"`
	WithArgs   []string `toml:"with_args"`
	UnlessArgs []string `toml:"unless_args"`
}

// Kind is the catalog's entry for one kind of agent.
type Kind struct {
	Name string `toml:"kind"`
	Match
	// PIDMarkers and SessionMarkers are variables that name one agent.
	PIDMarkers     []string `toml:"pid_markers"`
	SessionMarkers []string `toml:"session_markers"`
	// KindMarkers, as NAME or NAME=VALUE, name only the kind.
	KindMarkers []string `toml:"kind_markers"`
	// TurnSource names the format of the agent's own status files.
	TurnSource string `toml:"turn_source"`
	// ToolSessions means that each tool gets a session, which tells tools from services.
	ToolSessions bool `toml:"tool_sessions"`
	// DaemonArgs mark the shared daemon of this kind, and StandaloneArgs an agent that does without it.
	DaemonArgs     []string `toml:"daemon_args"`
	StandaloneArgs []string `toml:"standalone_args"`
}

// Spare is the catalog's entry for a shared program, which a stop leaves alone.
type Spare struct {
	Name string `toml:"name"`
	Match
	// TerminalHost means that the user may start work of their own inside it.
	TerminalHost bool `toml:"terminal_host"`
	// OnlyDetached spares it only once it has left its parent.
	OnlyDetached bool `toml:"only_detached"`
}

// Catalog is the knowledge of which programs are agents, and which are shared.
type Catalog struct {
	Kinds  []*Kind  `toml:"agent"`
	Spares []*Spare `toml:"spare"`

	index index
}

var builtin = sync.OnceValue(func() *Catalog {
	c := &Catalog{}
	if err := toml.NewDecoder(strings.NewReader(builtinText)).DisallowUnknownFields().Decode(c); err != nil {
		panic(fmt.Sprintf("the embedded catalog: %v", err))
	}
	return c
})

// NewCatalog returns the built-in catalog with a user's entries, which must be
// valid. An entry for a kind that exists adds to it.
func NewCatalog(kinds []*Kind, spares []*Spare) *Catalog {
	c := &Catalog{Kinds: slices.Clone(builtin().Kinds), Spares: slices.Concat(spares, builtin().Spares)}
	for _, k := range kinds {
		if i := slices.Index(c.Kinds, c.kind(k.Name)); i >= 0 {
			c.Kinds[i] = c.Kinds[i].with(k)
		} else {
			c.Kinds = slices.Insert(c.Kinds, len(c.Kinds)-1, k) // "run" stays last: any agent is a better origin
		}
	}
	c.index = newIndex(c)
	return c
}

func (c *Catalog) kind(name string) *Kind {
	for _, k := range c.Kinds {
		if k.Name == name {
			return k
		}
	}
	return nil
}

func (k Kind) with(more *Kind) *Kind {
	for i, list := range k.lists() {
		*list = slices.Concat(*list, *more.lists()[i])
	}
	k.ToolSessions = k.ToolSessions || more.ToolSessions
	if more.TurnSource != "" {
		k.TurnSource = more.TurnSource
	}
	return &k
}

func (k *Kind) lists() []*[]string {
	return []*[]string{
		&k.Programs, &k.Scripts, &k.WithArgs, &k.UnlessArgs,
		&k.PIDMarkers, &k.SessionMarkers, &k.KindMarkers, &k.DaemonArgs, &k.StandaloneArgs,
	}
}

// Markers names every environment variable that the catalog reads.
func (c *Catalog) Markers() []string {
	var names []string
	for _, k := range c.Kinds {
		for _, marker := range slices.Concat(k.PIDMarkers, k.SessionMarkers, k.KindMarkers) {
			name, _, _ := strings.Cut(marker, "=")
			names = append(names, name)
		}
	}
	return names
}

// Check reports a mistake in a user's entry, and the key that holds it.
func (k *Kind) Check() (key string, err error) {
	if !regexp.MustCompile(`^[\w.-]+$`).MatchString(k.Name) {
		return "kind", errors.New(`an agent needs a one-word kind, such as kind = "mybot"`)
	}
	if sources := agents.With(func(a *agents.Agent) bool { return a.Status != nil }); k.TurnSource != "" && !slices.Contains(sources, k.TurnSource) {
		return "turn_source", fmt.Errorf("turn_source is %q; use one of %s", k.TurnSource, strings.Join(sources, ", "))
	}
	name, nameOrPair := regexp.MustCompile(`^\w+$`), regexp.MustCompile(`^\w+(=.+)?$`)
	for _, field := range []struct {
		key     string
		markers []string
		shape   *regexp.Regexp
	}{{"pid_markers", k.PIDMarkers, name}, {"session_markers", k.SessionMarkers, name}, {"kind_markers", k.KindMarkers, nameOrPair}} {
		for _, marker := range field.markers {
			if !field.shape.MatchString(marker) {
				return field.key, fmt.Errorf("%q is not the name of an environment variable", marker)
			}
		}
	}
	return k.check(builtin().kind(k.Name) == nil)
}

// Check reports a mistake in a user's entry, and the key that holds it.
func (s *Spare) Check() (key string, err error) {
	if strings.TrimSpace(s.Name) == "" {
		return "name", errors.New(`a spared program needs a name, such as name = "build server"`)
	}
	return s.check(true)
}

func (m *Match) check(needsProgram bool) (key string, err error) {
	if needsProgram && len(m.Programs)+len(m.Scripts) == 0 {
		return "", errors.New("this entry matches nothing; give it programs or scripts")
	}
	for i, patterns := range [][]string{m.Programs, m.Scripts, m.WithArgs, m.UnlessArgs} {
		key := [...]string{"programs", "scripts", "with_args", "unless_args"}[i]
		for _, pattern := range patterns {
			if _, err := path.Match(pattern, ""); err != nil || strings.Trim(pattern, "*/ ") == "" {
				return key, fmt.Errorf("%q is not a usable pattern; write a name, or the end of a path, with * as a wildcard", pattern)
			}
		}
	}
	return "", nil
}
