// Package catalog knows which programs are agents, which are shared, and which are delicate.
package catalog

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/proctable"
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
	// ValueFlags, if set, are the letters of the short flags that take a value.
	// A cluster of flags is then taken apart before it is matched.
	ValueFlags string `toml:"value_flags"`
	// UnlessPaths are pieces of the path of an executable or a script.
	UnlessPaths []string `toml:"unless_paths"`
	// UnlessCommands are matched against the first arguments only, such as "daemon run".
	UnlessCommands []string `toml:"unless_commands"`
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
	// PipedServices means that only its services have a pipe for stdin, whatever their session.
	PipedServices bool `toml:"piped_services"`
	// AlsoSets are another kind's markers that it sets too, as a fork of that one does.
	AlsoSets []string `toml:"also_sets"`
	// AnyName means that its executable is an agent under any argv[0].
	AnyName bool `toml:"any_name"`
	// Adapter means that it only hosts other agents, whose turns are its own.
	Adapter bool `toml:"adapter"`
	// DaemonArgs and DaemonCommands mark the shared daemon of this kind, and StandaloneArgs an agent that does without it.
	DaemonArgs     []string `toml:"daemon_args"`
	DaemonCommands []string `toml:"daemon_commands"`
	StandaloneArgs []string `toml:"standalone_args"`
	// ClientCommands, if set, are the only consoles that work through the daemon.
	ClientCommands []string `toml:"client_commands"`
	// RemoteArgs mark a console whose work runs in a server that agtree cannot tell.
	RemoteArgs []string `toml:"remote_args"`
}

// SetsMarkers reports whether an agent of this kind leaves any sign in the environment of what it starts.
func (k *Kind) SetsMarkers() bool {
	return len(k.PIDMarkers)+len(k.SessionMarkers)+len(k.KindMarkers) > 0
}

// IsDaemon reports whether these are the arguments of this kind's shared daemon.
func (k *Kind) IsDaemon(argv []string) bool {
	return cmdline.HasArg(argv, k.DaemonArgs) || cmdline.HasCommand(argv, k.DaemonCommands)
}

// Spare is the catalog's entry for a shared program, which a stop leaves alone.
type Spare struct {
	Name string `toml:"name"`
	Match
	// TerminalHost means that the user may start work of their own inside it.
	TerminalHost bool `toml:"terminal_host"`
	// OnlyDetached spares it only once it has left its parent.
	OnlyDetached bool `toml:"only_detached"`
	// StopWith, if set, means that it restarts what it runs, and is its own command for ending one job.
	StopWith string `toml:"stop_with"`
	// Images are patterns for the last name of a container's image, which spare it if it is detached.
	Images []string `toml:"images"`

	// NeededBy is set for one that is spared only for the sake of the program that it names. No entry of the catalog has it.
	NeededBy string `toml:"-"`
}

// Delicate is the catalog's entry for a program that loses work if it is ended the usual way.
type Delicate struct {
	// Name says what it is, such as "database".
	Name string `toml:"name"`
	Match
	// Server means that it saves on SIGTERM. Any other gets SIGINT, as from Ctrl-C.
	Server bool `toml:"server"`
	// Leaves says what may be half done when it is cut short.
	Leaves string `toml:"leaves"`
	// Unwinds means that it leaves nothing half done if it ends when it is first asked.
	Unwinds bool `toml:"unwinds"`
}

// Catalog is the knowledge of which programs are agents, which are shared, and which are delicate.
type Catalog struct {
	Kinds     []*Kind     `toml:"agent"`
	Spares    []*Spare    `toml:"spare"`
	Delicates []*Delicate `toml:"delicate"`
	// AutomationArgs mark a program whose window is for a test or a debugger, and not for the user.
	AutomationArgs []string `toml:"automation_args"`

	index index
}

var builtin = sync.OnceValue(func() *Catalog {
	c := &Catalog{}
	if err := toml.NewDecoder(strings.NewReader(builtinText)).DisallowUnknownFields().Decode(c); err != nil {
		panic(fmt.Sprintf("the embedded catalog: %v", err))
	}
	return c
})

// New returns the built-in catalog with a user's entries, which must be
// valid. An entry for a kind that exists adds to it.
func New(kinds []*Kind, spares []*Spare, delicates ...*Delicate) *Catalog {
	c := &Catalog{
		Kinds:          slices.Clone(builtin().Kinds),
		Spares:         slices.Concat(spares, builtin().Spares),
		Delicates:      slices.Concat(delicates, builtin().Delicates),
		AutomationArgs: builtin().AutomationArgs,
	}
	for _, k := range kinds {
		if i := slices.Index(c.Kinds, c.Kind(k.Name)); i >= 0 {
			c.Kinds[i] = c.Kinds[i].with(k)
		} else {
			c.Kinds = slices.Insert(c.Kinds, len(c.Kinds)-1, k) // "run" stays last: any agent is a better origin
		}
	}
	c.index = newIndex(c)
	return c
}

// Kind returns the entry of this name, or nil.
func (c *Catalog) Kind(name string) *Kind {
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
	k.ToolSessions, k.PipedServices = k.ToolSessions || more.ToolSessions, k.PipedServices || more.PipedServices
	k.AnyName, k.Adapter = k.AnyName || more.AnyName, k.Adapter || more.Adapter
	if more.TurnSource != "" {
		k.TurnSource = more.TurnSource
	}
	return &k
}

func (k *Kind) lists() []*[]string {
	return []*[]string{
		&k.Programs, &k.Scripts, &k.WithArgs, &k.UnlessArgs, &k.UnlessPaths, &k.UnlessCommands,
		&k.PIDMarkers, &k.SessionMarkers, &k.KindMarkers, &k.AlsoSets,
		&k.DaemonArgs, &k.DaemonCommands, &k.ClientCommands, &k.StandaloneArgs, &k.RemoteArgs,
	}
}

// Markers names every environment variable that the catalog reads.
func (c *Catalog) Markers() (names []string) {
	for _, k := range c.Kinds {
		names = append(names, k.markerNames()...)
	}
	return names
}

func (k *Kind) markerNames() (names []string) {
	for _, marker := range slices.Concat(k.PIDMarkers, k.SessionMarkers, k.KindMarkers) {
		name, _, _ := strings.Cut(marker, "=")
		names = append(names, name)
	}
	return names
}

// KindsSetting returns the kinds that set any of some variables, in the catalog's order.
func (c *Catalog) KindsSetting(markers proctable.Vars) (kinds []*Kind) {
	var places []int
	for entry := range strings.SplitSeq(string(markers), "\x00") {
		name, _, _ := strings.Cut(entry, "=")
		places = append(places, c.index.setters[name]...)
	}
	slices.Sort(places)
	for _, i := range slices.Compact(places) {
		kinds = append(kinds, c.Kinds[i])
	}
	return kinds
}

// IsDatabaseImage goes by each word of the image's last name, as in bitnami/postgresql or redis/redis-stack.
func (c *Catalog) IsDatabaseImage(image string) bool {
	words := strings.FieldsFunc(image, func(r rune) bool { return strings.ContainsRune("/-_:", r) })
	if slices.Contains(words, "mcp") {
		return false // it only talks to one
	}
	name, _, _ := strings.Cut(image, "@")
	name, _, _ = strings.Cut(path.Base(name), ":")
	matches := func(pattern string) bool {
		byName, _ := path.Match(pattern, name)
		return byName || (strings.Contains(pattern, "/") && strings.Contains(image, pattern))
	}
	return slices.ContainsFunc(c.Spares, func(s *Spare) bool { return slices.ContainsFunc(s.Images, matches) })
}
