package sim

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/view"
)

// Side is the truth about a process.
type Side uint8

// The sides.
const (
	// Bystander must get no signal: a stranger, another agent's, a shared program's or a suspect.
	Bystander Side = iota
	// Doomed is the agent or its work.
	Doomed
	// Either is what the manual promises nothing about, such as a shared program that the agent starts in mid-stop.
	Either
	// Lost is work that has neither marker nor tag. A stop may miss it, but no verdict may.
	Lost
)

// role is what the generator knows of a process.
type role struct {
	Side
	// forks and exits say what it may do by itself. A process does neither
	// where that would put a child beyond what the manual says agtree can trace.
	forks, exits bool
	// keepsSession makes its children stay in its session.
	keepsSession bool
}

// Random is a seeded world around one agent, with a schedule that moves it at every call.
type Random struct {
	*World
	Agent *Proc
	// Shielding means that the agent has something that puts its own work in doubt, such as a terminal.
	Shielding bool
	// MayHide means that its pid has a new holder under hidepid, where that looks the same as the agent hiding.
	MayHide bool
	// Faulty means that calls have been failing.
	Faulty bool
	// Busy means that the agent has had work from this turn at every moment since it was last set.
	Busy bool

	// tagged worlds tag each agent as it starts. In shielded ones a tag alone makes only a suspect.
	tagged, shielded bool
	random           *rand.Rand
	roles            map[*Proc]*role
	// acts and faults are how many more the schedule holds.
	acts, faults int
	eagerness    int
}

// NewRandom grows the world of a seed. It stands still until Run.
func NewRandom(seed uint64) *Random { return grow(seed, false) }

// NewMac is NewRandom with only the facts of a Mac: no pidfd, no tag, and no environment of some programs.
func NewMac(seed uint64) *Random { return grow(seed, true) }

func grow(seed uint64, isMac bool) *Random {
	random := rand.New(rand.NewPCG(seed, 0))
	mode := []view.Mode{view.ModeGroup, view.ModeGroup, view.ModePidfd, view.ModeKill}[random.IntN(4)]
	r := &Random{World: New(mode), random: random, roles: map[*Proc]*role{}, acts: random.IntN(40), eagerness: 2 + random.IntN(40)}
	r.roles[r.Init] = &role{}
	r.tagged, r.shielded, r.Mute = r.odds(40), r.odds(75), r.odds(30)
	r.Mac = isMac
	if isMac {
		r.SignalMode = view.ModeKill
		r.tagged = false
		r.Mute = true
	}
	script := r.add(r.Init, role{forks: true}, "bash script", Session)
	for _, part := range random.Perm(4) {
		switch part {
		case 0:
			r.Agent = r.agent(script, Doomed, 0)
		case 1:
			r.agent(script, Bystander, 0)
		default:
			r.tree(script, Bystander, 1)
		}
	}
	if r.shielded {
		r.addShielded()
	}
	if r.odds(10) {
		r.faults = 1 + random.IntN(6)
	}
	r.addUses(rand.New(rand.NewPCG(seed, 1)))
	turn := r.All[random.IntN(len(r.All))]
	r.Since = new(time.Duration(turn.Start) * Tick)
	r.Advance(time.Second)
	return r
}

// addUses makes some tools shells, some delicate, some listen for SIGINT, and some clients of others.
func (r *Random) addUses(random *rand.Rand) {
	for _, p := range r.All {
		if p.Argv[0] != "tool" {
			continue
		}
		if random.IntN(5) == 0 {
			p.Server = r.All[1+random.IntN(len(r.All)-1)]
		}
		switch random.IntN(16) {
		case 0, 1:
			p.OnInterrupt = func() { p.dying = true }
		case 2:
			p.OnInterrupt = func() {}
		case 3, 4:
			p.Argv = []string{"dash", "script"}
		case 5:
			p.Argv = []string{"git", "commit"}
		case 6:
			p.Argv, p.OnInterrupt = []string{"psql"}, func() {}
		case 7:
			p.Argv, p.Saves = []string{"lint-staged"}, time.Duration(1+random.IntN(3000))*time.Millisecond
		}
	}
}

// Side returns the truth about a process.
func (r *Random) Side(p *Proc) Side { return r.roles[p].Side }

func (r *Random) odds(percent int) bool { return r.random.IntN(100) < percent }

func (r *Random) add(parent *Proc, role role, program string, options ...Option) *Proc {
	r.Advance(time.Duration(r.random.IntN(8)) * time.Millisecond)
	p := r.Spawn(parent, []string{program}, options...)
	r.roles[p] = &role
	return p
}

func (r *Random) maybe(percent int, option Option) Option {
	if r.odds(percent) {
		return option
	}
	return func(*Proc) {}
}

// agent starts an agent, under a chosen pid unless that is 0, and its work.
func (r *Random) agent(parent *Proc, side Side, pid int) *Proc {
	options := []Option{r.maybe(50, Group), r.maybe(30, Stubborn), Env()}
	var agent *Proc
	if pid == 0 {
		agent = r.add(parent, role{}, "claude", options...)
	} else {
		agent = r.SpawnAs(pid, parent, []string{"claude"}, options...)
	}
	r.roles[agent] = (&role{Side: side, forks: true})
	if r.tagged {
		agent.Tag = agent.ID
	}
	if agent.Group == agent && r.odds(40) { // the rest of its pipeline
		r.add(parent, role{forks: true}, "tee", func(p *Proc) { p.Group = agent })
	}
	for range 1 + r.random.IntN(3) {
		r.tree(agent, side, 2)
	}
	return agent
}

// marksOf is the environment that a process gives its children.
func marksOf(parent *Proc) Option {
	if parent.Argv[0] != "claude" {
		return func(*Proc) {}
	}
	return Env("CLAUDECODE=1", "CLAUDE_PID="+strconv.Itoa(parent.PID), "CLAUDE_CODE_SESSION_ID="+parent.ID.String())
}

func (r *Random) tree(parent *Proc, side Side, depth int) {
	p := r.add(parent, role{}, "tool", marksOf(parent), r.maybe(35, Session), r.maybe(15, Env()), r.maybe(25, Stubborn))
	if p.SID != p.PID && r.odds(25) {
		Group(p)
	}
	traceable := p.Markers != "" || side != Doomed || (r.tagged && !r.shielded)
	if !traceable && r.Mute && !r.tagged && r.odds(50) {
		traceable = true
		side = Lost
		p.Parent = r.Init
	}
	r.roles[p] = &role{Side: side, forks: traceable, exits: traceable}
	switch {
	case !traceable:
		r.roles[parent].exits = false
	case r.odds(30):
		p.Parent = r.Init
	case r.odds(15):
		p.OnTerm = func() { r.flee(p) }
	}
	for range r.random.IntN(depth + 1) {
		r.tree(p, side, depth-1)
	}
}

func (r *Random) flee(p *Proc) {
	if p.State == 'S' {
		r.fork(p, Session)
		r.Exit(p)
	}
}

// addShielded gives the agent the things that a stop must leave.
func (r *Random) addShielded() {
	marked, detached := marksOf(r.Agent), func(p *Proc) { p.Parent = r.Init }
	host := role{forks: true, keepsSession: true}
	if r.odds(50) {
		daemon := r.add(r.Agent, host, "sccache", marked, Session, r.maybe(70, detached))
		r.add(daemon, host, "worker")
		daemon.Unreadable = r.odds(15)
		if daemon.Unreadable {
			r.roles[daemon].forks, r.roles[r.All[len(r.All)-1]].forks = false, false
		}
	}
	if r.odds(25) {
		script := r.add(r.Agent, host, "script", marked, Session, detached)
		r.add(script, host, "bash", Session, func(p *Proc) { p.Terminal = true })
	}
	if r.odds(10) {
		r.Shielding = true
		r.add(r.add(r.Agent, host, "tmux", marked, Session, detached), host, "bash", Session)
	}
	r.Hidepid = r.odds(8)
	if r.Hidepid { // as under sudo
		member := r.All[r.random.IntN(len(r.All))]
		r.add(member, role{}, "sudo", func(p *Proc) { p.Hidden = true })
	}
}

// Run starts the schedule.
func (r *Random) Run() {
	r.Before = func(call Call, _ int) error {
		for r.acts > 0 && r.odds(r.eagerness) {
			r.acts--
			r.act()
			r.Busy = r.Busy && r.hasWork()
		}
		if r.faults > 0 && call != Sleep && call != Signal && r.odds(5) {
			r.faults, r.Faulty = r.faults-1, true
			return unix.EMFILE
		}
		return nil
	}
}

// WatchWork sets Busy if the agent has work from this turn now.
func (r *Random) WatchWork() { r.Busy = r.hasWork() }

func (r *Random) hasWork() bool {
	return slices.ContainsFunc(r.All, func(p *Proc) bool {
		return p.Runs() && p != r.Agent && (r.Side(p) == Doomed || r.Side(p) == Lost) && time.Duration(p.Start)*Tick >= *r.Since
	})
}

func (r *Random) act() {
	p := r.All[r.random.IntN(len(r.All))]
	if r.odds(50) { // the young are where the races are
		p = r.All[len(r.All)-1-r.random.IntN(min(3, len(r.All)))]
	}
	switch role := r.roles[p]; {
	case p.State == 0:
		r.retake(p)
	case p.State != 'S' || p.dying || r.odds(10):
		r.Settle(func() bool { return r.odds(50) })
	case role.forks && role.exits && r.odds(35):
		r.fork(p, r.maybe(50, Session))
		fallthrough
	case role.exits && r.odds(20):
		r.Exit(p)
		if r.odds(50) {
			r.Reap(p)
		}
	case role.forks:
		r.fork(p, r.maybe(30, Session))
	}
}

func (r *Random) fork(parent *Proc, detach Option) {
	inherited := *r.roles[parent]
	inherited.exits = true
	if inherited.keepsSession {
		detach = r.maybe(30, Group)
	}
	program := "job"
	if holder := r.byPID[r.Agent.PID]; inherited.Side == Doomed && (r.Shielding || (holder != nil && holder != r.Agent)) {
		inherited.Side = Either // it could be the user's, or its marker names the pid's new holder
	} else if inherited.Side == Doomed && r.odds(3) {
		program = "ssh-agent"
		inherited.Side = Either
		detach = Session
		r.Shielding = r.tagged // it has the tag too
	}
	child := r.Spawn(parent, []string{program}, marksOf(parent), detach, r.maybe(30, Stubborn))
	r.roles[child] = &inherited
}

// retake gives the pid of a reaped process to a stranger, or to a new agent.
func (r *Random) retake(was *Proc) {
	if !r.Free(was) || slices.Contains(r.unread, was.PID) { // pids do not wrap around between a listing and its read
		return
	}
	if was.PID == r.Agent.PID || r.odds(20) {
		r.MayHide = r.MayHide || (r.Hidepid && was.PID == r.Agent.PID)
		r.Advance(Tick) // within one tick, nothing tells which holder of a pid a marker means
		r.agent(r.All[1], Bystander, was.PID)
		return
	}
	r.roles[r.SpawnAs(was.PID, r.All[1], []string{"stranger"}, r.maybe(60, Session))] = &role{forks: true, exits: true}
}
