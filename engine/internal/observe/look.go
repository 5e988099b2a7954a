package observe

import (
	"iter"
	"maps"
	"time"

	"github.com/agtree/agtree/engine/docker"
	"github.com/agtree/agtree/engine/systemd"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// forgetEvery is how often a display looks for what it can forget.
const forgetEvery = 10 * time.Second

// Effort is how long a look may spend on what it can do without. The zero value spends nothing.
type Effort struct {
	// Memory is for reading members' memory afresh.
	Memory proctable.Budget
	// Load is the time over which each process's load is measured.
	Load time.Duration
	// Containers is for reading what each container uses afresh.
	Containers time.Duration
	// AsksTitles has tmux asked for the titles of agents' panes, and TitleWait is how long its answer is waited for.
	AsksTitles bool
	TitleWait  time.Duration
}

// Display is what a refresh is for.
type Display struct {
	// Marks are the operator's turn marks.
	Marks map[proctable.ID]time.Duration
	// Everyone means that strangers are shown too.
	Everyone bool
	// Hurried means that somebody waits for the first frame, so that of very many processes it may leave some for the second.
	Hurried bool
	// Shown, if set, is the forest on display. The refresh may return it again, if the machine is at rest.
	Shown *model.Forest
}

// request says what one look reads.
type request struct {
	Effort
	// display is set for a refresh.
	display *Display
	// containers is how fresh their listing must be.
	containers docker.Freshness
}

// readsHoldings is false for the looks in mid-stop, which keep to what their plan has spared.
func (r request) readsHoldings() bool { return r.Memory.Time > 0 }

// Look reads every process afresh, and nothing that it can do without. It is for a stop that is under way.
func (o *Observer) Look() (*model.Forest, error) {
	return o.look(request{containers: docker.Lately})
}

// LookAndMeasure is Look for a plan. It also lists containers afresh, and reads members' memory for at most so long.
func (o *Observer) LookAndMeasure(budget time.Duration) (*model.Forest, error) {
	return o.look(request{Effort: Effort{Memory: proctable.Budget{Time: budget}}, containers: docker.Now})
}

// LookWith is Look for somebody who will read the result.
func (o *Observer) LookWith(effort Effort) (*model.Forest, error) {
	return o.look(request{Effort: effort, containers: docker.Now})
}

// Refresh is Look for a display, and far cheaper.
func (o *Observer) Refresh(d Display) (*model.Forest, error) {
	return o.look(request{display: &d, containers: docker.Followed})
}

// effortOfRefresh waits for no other program in the first, on which the first frame waits.
func (o *Observer) effortOfRefresh() Effort {
	if o.last == nil {
		return Effort{Memory: proctable.Budget{Time: 10 * time.Millisecond}, AsksTitles: true}
	}
	return Effort{Memory: proctable.Budget{Time: time.Millisecond}, AsksTitles: true, TitleWait: 100 * time.Millisecond}
}

func (o *Observer) look(r request) (*model.Forest, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if r.display != nil {
		o.hasRefreshed = true
		r.Effort = o.effortOfRefresh()
	}
	snapshot, err := o.read(r)
	if err != nil {
		return nil, err
	}
	if r.display != nil && o.mayShowAgain(r.display.Shown, snapshot) {
		return r.display.Shown, nil
	}
	f := o.build(snapshot, r)
	if r.display != nil && hasStaleMember(f) {
		o.focus = proctable.Focus{}
		if snapshot, err = o.read(r); err != nil {
			return nil, err
		}
		f = o.build(snapshot, r)
	}
	isFirst := o.last == nil
	o.last = f
	o.learn(f)
	if f.Foreign {
		return f, nil
	}
	o.measure(f, r)
	if r.display != nil {
		o.focusOn(f)
	}
	if r.display != nil && o.Tag {
		o.tagAll(f, isFirst && r.display.Hurried)
	}
	return f, nil
}

func (o *Observer) read(r request) (*proctable.Snapshot, error) {
	snapshot, err := o.takeSnapshot(r)
	if reserve.LacksDescriptors(err) {
		defer reserve.Lend()()
		snapshot, err = o.takeSnapshot(r)
	}
	if err != nil {
		return nil, err
	}
	if r.Load > 0 && !snapshot.Foreign {
		snapshot.SampleLoad(r.Load)
	}
	if o.Marker != "" {
		snapshot, o.hidden = only(snapshot, o.Marker, o.Dress), map[int]bool{}
	}
	return snapshot, nil
}

func (o *Observer) takeSnapshot(r request) (*proctable.Snapshot, error) {
	if r.display == nil {
		return o.reader.Snapshot()
	}
	return o.reader.Refresh(o.focusFor(r.display))
}

// build judges a snapshot, and again for as long as reading what the judgement has asked for tells anything new.
func (o *Observer) build(s *proctable.Snapshot, r request) *model.Forest {
	facts := o.factsOf(s, r)
	answers := o.newAnswerer(s, r)
	o.readings = o.readings.Repeated(answers.read)
	facts.Readings = o.readings
	readsHoldings := r.readsHoldings() && !s.Foreign
	if readsHoldings {
		o.devices = o.devicesOf(s, maps.Keys(o.devices))
		facts.Devices = o.devices
	}
	for {
		f := model.Build(facts)
		facts.Previous, answers.forest = f, f
		if facts.Readings.Answer(answers.read) {
			continue
		}
		if !readsHoldings || !o.addHoldings(f) {
			return f
		}
	}
}

func (o *Observer) factsOf(s *proctable.Snapshot, r request) model.Facts {
	facts := model.Facts{
		Snapshot: s, Catalog: o.Catalog, Memory: o.memory, Previous: o.last,
		Roots: o.Roots, Since: o.Since, DeadKeeper: o.DeadKeeper,
	}
	if r.display != nil {
		facts.Marks = r.display.Marks
	}
	if o.Status == nil {
		facts.Declared = o.recent.listDeclared(s, o.turns.Declared)
	}
	if o.Engines != nil && !o.Summary && !s.Foreign {
		facts.Scopes = systemd.Read(s)
		o.addContainers(&facts, r.containers)
	}
	return facts
}

// devicesOf returns the devices that some processes still hold.
func (o *Observer) devicesOf(s *proctable.Snapshot, ids iter.Seq[proctable.ID]) map[proctable.ID]proctable.Device {
	devices := map[proctable.ID]proctable.Device{}
	for id := range ids {
		if !s.Has(id) {
			continue
		}
		if held := o.descriptors.Holdings(s, s.Find(id.PID)); held != nil && held.Device != 0 {
			devices[id] = held.Device
		}
	}
	return devices
}

// addHoldings gives each member its own, and reports whether any holds a device that the forest did not know of.
func (o *Observer) addHoldings(f *model.Forest) (hasNewDevice bool) {
	for n := range f.All() {
		if n.Agent == nil || n.AsAgent() != nil || n.Zombie() {
			continue
		}
		n.Holdings = o.descriptors.Holdings(f.Snapshot, n.Process)
		if n.Holdings != nil && n.Holdings.Device != 0 && o.devices[n.ID] == 0 {
			o.devices[n.ID] = n.Holdings.Device
			hasNewDevice = true
		}
	}
	return hasNewDevice
}

// measure gives each member and each container its size.
func (o *Observer) measure(f *model.Forest, r request) {
	var members []*model.Node
	for n := range f.All() {
		if n.Agent != nil {
			members = append(members, n)
		}
	}
	subjects := make([]proctable.Subject, len(members))
	for i, n := range members {
		subjects[i].Process = n.Process
		if n.Parent != nil {
			subjects[i].Parent = n.Parent.Process
		}
	}
	if o.Dress != nil {
		for _, n := range members {
			n.Memory, n.Measured = n.RSS, true
		}
		return
	}
	for i, size := range o.sizer.Measure(subjects, r.Memory, r.display == nil) {
		members[i].Memory = size.Bytes
		members[i].Measured, members[i].Estimated = size.IsRead, size.IsEstimate
	}
	if len(f.Containers) > 0 {
		o.Engines.Measure(f.Containers, r.Containers)
	}
}

func (o *Observer) learn(f *model.Forest) {
	hasNews := o.memory.Learn(f)
	o.saver.unsaved = (o.saver.unsaved || hasNews) && !f.Foreign // another namespace's pids must not be stored as ours
	if !f.Refreshed || f.Now-o.forgot >= forgetEvery {
		o.memory.Forget(f.Snapshot)
		o.forgot = f.Now
	}
}

// Newcomers is proctable.Reader.Newcomers.
func (o *Observer) Newcomers(skip func(int) bool, visit func(*proctable.Process)) (bool, error) {
	if o.Marker == "" {
		return o.reader.Newcomers(skip, visit)
	}
	// What the marker hides is read once for each look. A zombie among it would otherwise slip away on every pass.
	return o.reader.Newcomers(func(pid int) bool { return o.hidden[pid] || skip(pid) }, func(p *proctable.Process) {
		o.hidden[p.PID] = !marked(p, o.Marker)
		if !o.hidden[p.PID] {
			visit(p)
		}
	})
}
