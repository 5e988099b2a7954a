package model

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/proctable"
)

const (
	// freshContainer is how soon after a container's creation a witness is sure to have seen its client.
	freshContainer = 3 * time.Second
	// composeTime is how long an attached compose is taken to go on creating containers, if nobody saw it do so.
	composeTime = 2 * time.Minute
	// createTime is how long a client takes to create a container whose image is there.
	createTime = 2 * time.Second
	// rivalTime is how close in time two containers are that one client may have been mistaken for.
	rivalTime = time.Minute
)

// creator is a running docker or podman command that makes containers.
type creator struct {
	*Node
	// args follow its verb; for compose, they are all of them.
	args      []string
	verb, cwd string
}

// EngineVariable is the one that points a client at an engine.
const EngineVariable = "DOCKER_HOST"

var generatedName = text.Pattern(`^[a-z]+_[a-z]+\d*$`)

// Witness is the clients that ran at one moment. An engine may not describe a new container until its client has exited.
type Witness struct {
	At       time.Duration
	creators []*creator
}

// Witness returns the clients of this forest. Cwd may be nil.
func (f *Forest) Witness(cwd func(pid int) string) Witness {
	w := Witness{At: f.Began}
	for n := range f.All() {
		// The docker command runs compose as its child, and a rootless podman runs itself again.
		if k := creatorOf(n); k != nil && (n.Parent == nil || creatorOf(n.Parent) == nil) {
			if w.creators = append(w.creators, k); k.verb == "compose" && cwd != nil {
				k.cwd = cwd(n.PID)
			}
		}
	}
	return w
}

func creatorOf(n *Node) *creator {
	if !n.Known || n.Zombie() || len(n.Argv) < 2 {
		return nil
	}
	args := n.Argv
	if strings.HasPrefix(program(args), "python") {
		args = args[1:]
	}
	name := program(args)
	if !slices.Contains([]string{"docker", "podman", "podman-remote", "docker-compose", "podman-compose"}, name) {
		return nil
	}
	at := slices.IndexFunc(args, func(arg string) bool {
		return slices.Contains([]string{"run", "create", "up", "exec", "build", "logs"}, arg)
	})
	switch {
	case at < 0 || args[at] == "exec" || args[at] == "build" || args[at] == "logs":
		return nil
	case strings.HasSuffix(name, "compose") || slices.Contains(args[:at], "compose"):
		return &creator{Node: n, args: args[1:], verb: "compose"}
	}
	return &creator{Node: n, args: args[at+1:], verb: args[at]}
}

func (k *creator) is(other *creator) bool { return k.ID == other.ID }

// fits reports whether this client could have created a container, and whether it then leaves it to run alone.
func (k *creator) fits(c *Container, clock proctable.Clock) (fits, detaches bool) {
	if k.Started > clock.ToBoot(c.Created) || k.Agent != nil && !k.talksTo(c.Engine) {
		return false, false
	}
	if k.verb == "compose" {
		detaches = hasSwitch(k.args, 'd', "--detach") || slices.Contains(k.args, "--wait") || slices.Contains(k.args, "create")
		return c.Project != "" && k.runsProjectOf(c), detaches
	}
	for i, arg := range k.args {
		options, command := k.args[:i], k.args[i+1:]
		switch {
		case strings.HasPrefix(arg, "-"):
		case isSameImage(arg, c.Image) && (len(command) == 0 || c.Command == nil || slices.Equal(command, c.Command)):
			detaches = k.verb == "create" || hasSwitch(options, 'd', "--detach")
			return k.askedFor(c, options, detaches), detaches
		case i == 0 || !strings.HasPrefix(k.args[i-1], "-") || strings.Contains(k.args[i-1], "="):
			return false, false // no option's value, so another image
		}
	}
	return false, false
}

// talksTo is false for a client that has been pointed at another engine.
func (k *creator) talksTo(engine string) bool {
	global := k.Argv[:len(k.Argv)-len(k.args)]
	host := cmp.Or(optionValue(global, "-H", "--host", "--url"), k.Places.Get(EngineVariable))
	socket, isLocal := strings.CutPrefix(host, "unix://")
	return host == "" || isLocal && (!filepath.IsAbs(engine) || strings.TrimPrefix(socket, "/var") == strings.TrimPrefix(engine, "/var"))
}

// mayBeWaiting is for a client that gave no name, long before a container with a chosen one was created: it may be pulling, and that one somebody else's.
func (k *creator) mayBeWaiting(c *Container, clock proctable.Clock) bool {
	return k.verb != "compose" && optionValue(k.args, "--name") == "" && !generatedName().MatchString(c.Name) && clock.ToBoot(c.Created)-k.Started > createTime
}

func (k *creator) askedFor(c *Container, options []string, detaches bool) bool {
	var ports []int
	isExact := true
	for _, written := range optionValues(options, "-p", "--publish") {
		if parts := strings.Split(written, ":"); len(parts) > 1 && !strings.HasSuffix(written, "/udp") {
			port, err := strconv.Atoi(parts[len(parts)-2])
			if isExact = isExact && err == nil; err == nil {
				ports = append(ports, port)
			}
		} else {
			isExact = false
		}
	}
	slices.Sort(ports)
	name := optionValue(options, "--name")
	return (name == "" || name == c.Name) && (!isExact || len(c.Asked) == 0 && len(ports) > 0 || hasSwitch(options, 'P', "--publish-all") || slices.Equal(slices.Compact(ports), c.Asked)) &&
		(c.Interactive == nil || *c.Interactive == hasSwitch(options, 'i', "--interactive")) &&
		(c.Attached == nil || k.verb == "create" || optionValue(options, "-a", "--attach") != "" || *c.Attached != detaches)
}

// runsProjectOf takes a folder that cannot be read for one that fits, since that client is then a rival.
func (k *creator) runsProjectOf(c *Container) bool {
	options := k.args[:max(slices.IndexFunc(k.args, func(arg string) bool { return arg == "up" || arg == "run" || arg == "create" }), 0)]
	if project := optionValue(options, "-p", "--project-name"); project != "" && project != c.Project {
		return false
	}
	folder := optionValue(options, "--project-directory")
	if file := optionValue(options, "-f", "--file"); folder == "" && file != "" {
		folder = filepath.Dir(file)
	}
	switch {
	case filepath.IsAbs(folder):
		return filepath.Clean(folder) == c.ProjectFolder
	case k.cwd == "":
		return k.Agent == nil
	case folder != "":
		return filepath.Join(k.cwd, folder) == c.ProjectFolder
	}
	return isWithin(k.cwd, c.ProjectFolder) // compose looks upwards for its file
}

// valuedLetters are the short flags that take a value, for docker, podman, compose and conmon.
const valuedLetters = "acefhHlmpuvw"

func hasSwitch(args []string, short rune, long string) bool {
	for o := range (syntax{short: valuedLetters}).options(args) {
		if (o.name == "-"+string(short) || o.name == long) && o.value != "false" {
			return true
		}
	}
	return false
}

func optionValues(args []string, names ...string) (values []string) {
	for o := range (syntax{short: valuedLetters, long: names}).options(args) {
		if slices.Contains(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

func optionValue(args []string, names ...string) string {
	return append(optionValues(args, names...), "")[0]
}

// isSameImage allows for the registry and the tag that an engine may add to what was typed.
func isSameImage(typed, told string) bool {
	typed, told = strings.TrimSuffix(typed, ":latest"), strings.TrimSuffix(told, ":latest")
	return typed == told || strings.HasSuffix(told, "/"+typed)
}

// findCreators decides, once, which client made each new container. Exactly one must fit, and a
// client that makes one container must fit no other. A container that is younger than the look waits for the next,
// and so does one that a listing has told of just before its event.
func (b *builder) findCreators(containers []*Container) {
	var open []*Container
	made := map[proctable.ID]*Container{}
	for _, c := range containers {
		age := b.Snapshot.Began - b.Snapshot.ToBoot(c.Created)
		if _, wasHeard := b.Witnesses[c.ID]; c.sighting.At == 0 && age >= 0 && (wasHeard || !c.Announced || age >= freshContainer) {
			open = append(open, c)
		} else if c.Project == "" {
			made[c.sighting.Client] = c
		}
	}
	if len(open) == 0 {
		return
	}
	now, fitting := b.forest.Witness(b.Cwd), map[*Container][]*creator{}
	for _, c := range open {
		for _, k := range slices.Concat(b.Witnesses[c.ID].creators, now.creators) {
			if fits, _ := k.fits(c, b.Snapshot.Clock); fits && !slices.ContainsFunc(fitting[c], k.is) {
				fitting[c] = append(fitting[c], k)
			}
		}
	}
	free := func(c *Container) []*creator {
		return slices.DeleteFunc(slices.Clone(fitting[c]), func(k *creator) bool { return made[k.ID] != nil })
	}
	for progress := true; progress; {
		progress = false
		for _, c := range open {
			only := free(c)
			if c.sighting.At != 0 || len(only) != 1 {
				continue
			}
			isRival := func(other *Container) bool {
				return other != c && other.sighting.At == 0 && slices.EqualFunc(free(other), only, (*creator).is)
			}
			if k := only[0]; k.verb == "compose" {
				b.sight(c, k, true)
			} else if !slices.ContainsFunc(open, isRival) {
				b.sight(c, k, true)
				made[k.ID], progress = c, true
			}
		}
	}
	for _, c := range open {
		if c.sighting.At == 0 {
			b.leaveContested(c, fitting[c], made)
		}
	}
}

// leaveContested makes a suspect of a container that a member may have made, for good: a rival that exits proves nothing.
func (b *builder) leaveContested(c *Container, fitting []*creator, made map[proctable.ID]*Container) {
	isUnexplained := !slices.ContainsFunc(fitting, func(k *creator) bool { return made[k.ID] == nil })
	for _, k := range fitting {
		earlier := made[k.ID]
		if k.Agent == nil || earlier != nil && (!isUnexplained || c.Created.Sub(earlier.Created).Abs() > rivalTime) {
			continue
		} else if earlier != nil {
			earlier.sighting.Suspect = true
		}
		b.sight(c, k, false)
	}
}

func (b *builder) sight(c *Container, k *creator, isOnlyFit bool) {
	_, detaches := k.fits(c, b.Snapshot.Clock)
	// While a container has not started, whoever ran it is still waiting, and so is in the snapshot.
	witness, wasHeard := b.Witnesses[c.ID]
	at := cmp.Or(witness.At, b.Snapshot.Began)
	isFresh := c.Started.IsZero() || wasHeard && (at-b.Snapshot.ToBoot(c.Created) < freshContainer || at < b.Snapshot.ToBoot(c.Started))
	isLate := k.verb == "compose" && b.Snapshot.ToBoot(c.Created)-k.Started > composeTime
	c.sighting = ContainerSighting{Engine: c.Engine, At: at, UID: k.UID, Attached: !detaches, Thread: k.Thread}
	if isOnlyFit {
		c.sighting.Client = k.ID
	}
	if a := k.Agent; a != nil && a.ID.Start != 0 {
		c.sighting.Agent, c.sighting.Suspect = a.ID, !isOnlyFit || k.mayBeWaiting(c, b.Snapshot.Clock) || k.Suspect() || k.Spared != nil || k.rough || !isFresh && (detaches || isLate)
		if a.Core != nil {
			c.sighting.UID = a.Core.UID // the client's may be root's, through sudo
		}
	}
}
