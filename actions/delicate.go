package actions

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// savingTime is how long after its last write a delicate process is taken to be still at it.
const savingTime = 1500 * time.Millisecond

// delicate is a command that loses work if it is ended the usual way, with all below it that the stop takes.
type delicate struct {
	*catalog.Delicate
	// members has its top first. They stay its own when their parents exit.
	members []*member
	// agents are the cores that it ran below.
	agents []*member
	// folder is where it worked.
	folder string
	// counts has what each member had written at the latest look.
	counts map[*member]progress
	// wrote is when it was last seen to write, counted from the start of the stop; or 0.
	wrote time.Duration
}

type progress struct {
	proctable.Writes
	cpu time.Duration
}

// saving is what the delicate commands that are still writing protect, as of the latest look.
type saving struct {
	// waits get no SIGTERM, and lives are neither frozen nor killed.
	waits, lives map[*member]bool
}

func (m *member) leadsDelicate() bool { return m.delicate != nil && m.delicate.members[0] == m }

// followDelicates notes which members are delicate or below one, and which of those are writing.
func (s *Stop) followDelicates() {
	for _, m := range s.members.all {
		if m.dead {
			continue
		}
		if m.delicate == nil {
			s.joinDelicate(m)
		}
		if entry := m.node.Delicate(); entry != nil {
			m.entry = entry
		}
	}
	for _, d := range s.delicates {
		s.watchWrites(d)
	}
	s.findWhatIsSaving()
}

func (s *Stop) findWhatIsSaving() {
	s.saving = saving{}
	for _, d := range s.delicates {
		if s.isSaving(d) {
			s.protectSaving(d)
		}
	}
}

func (s *Stop) joinDelicate(m *member) {
	if parent := s.members.parentOf(m); parent != nil && parent.delicate != nil {
		m.delicate = parent.delicate
	} else if entry := m.node.Delicate(); entry != nil {
		m.delicate = &delicate{Delicate: entry, counts: map[*member]progress{}}
		m.delicate.agents = slices.DeleteFunc(s.members.above(m), func(above *member) bool {
			return !above.node.IsAgentProgram() || !above.node.IsCore()
		})
		s.delicates = append(s.delicates, m.delicate)
		if s.Folder != nil {
			m.delicate.folder = s.Folder(m.node.PID)
		}
	} else {
		return
	}
	m.delicate.members = append(m.delicate.members, m)
}

// watchWrites goes by all of a server's processes. Below any other command
// it goes only by the delicate ones, or a hook's chatty test would be safe for ever.
func (s *Stop) watchWrites(d *delicate) {
	for _, m := range d.members {
		if m.dead || (m.entry == nil && !d.Server) {
			continue
		}
		writes, isCounted := s.Kernel.Writes(m.node.PID)
		was, isKnown := d.counts[m]
		d.counts[m] = progress{writes, m.node.CPU}
		hasWritten := isKnown && writes.ReachedOutside(was.Writes, m.holdings)
		if !isCounted { // then any work may be a write
			hasWritten = isKnown && m.node.CPU != was.cpu
		}
		if hasWritten || m.node.State == 'D' {
			d.wrote = s.elapsed()
		}
	}
}

func (s *Stop) isSaving(d *delicate) bool {
	if s.forced.Load() || d.wrote == 0 || s.elapsed()-d.wrote > savingTime {
		return false
	}
	if s.scope.inside.PID != 0 && s.isLastChance() {
		return false // nothing outlives `agtree run`
	}
	return slices.ContainsFunc(d.members, func(m *member) bool { return !m.dead && (m.entry != nil || d.Server) })
}

// isLastChance reports whether there is only just the time left to kill what remains.
func (s *Stop) isLastChance() bool {
	const lastChance = 500 * time.Millisecond
	return s.ladder.rung == view.Done || s.elapsed() >= s.ladder.Budget-min(lastChance, s.ladder.Budget/8)
}

// protectSaving lets a command that is still writing finish. The scripts and the agent
// above it could end it by ending themselves, so those wait until the last chance.
func (s *Stop) protectSaving(d *delicate) {
	if s.saving.lives == nil {
		s.saving = saving{waits: map[*member]bool{}, lives: map[*member]bool{}}
	}
	top := d.members[0]
	protected := slices.Concat(d.members, s.members.pipelineOf(top))
	for _, above := range s.members.above(top) {
		if (above.halted || above.wraps() || above.node.IsAgentProgram()) && !s.isLastChance() {
			protected = append(protected, above)
		}
	}
	for _, m := range protected {
		s.saving.lives[m] = true
		s.saving.waits[m] = s.saving.waits[m] || top.asked
	}
}

// allowForLateFinds treats a delicate command of the plan as saving, if the looks missed it until it was time to kill.
// It is then asked, and has savingTime to show that it writes. It gets no such time where the budget would end first.
func (s *Stop) allowForLateFinds() {
	if s.elapsed()+savingTime >= s.ladder.Budget {
		return
	}
	for _, d := range s.delicates {
		if top := d.members[0]; d.wrote == 0 && top.needsAsking() && s.scope.confirmed[top.node.ID] {
			d.wrote = s.elapsed()
			s.findWhatIsSaving()
		}
	}
}

// isLeftToSave also takes in what a process that is saving has started since the latest look.
func (s *Stop) isLeftToSave(m *member) bool {
	if parent := s.members.parentOf(m); s.saving.lives[parent] && parent.delicate != nil {
		s.saving.lives[m] = true
	}
	return s.saving.lives[m]
}

// askDelicate asks a server to save and exit, and gives any other command what Ctrl-C would.
func (s *Stop) askDelicate(d *delicate, until time.Duration) {
	top := d.members[0]
	h := &hold{awaited: []*member{top}, held: slices.Concat(s.haltAround(top), d.members), until: until}
	switch {
	case !d.Server:
		h.awaited = s.interruptAll(d, until)
	case top.node.ListensOnlyForInterrupt():
		s.ask(top, unix.SIGINT)
	default:
		s.members.climb(top, view.Term)
		top.asked = top.rung == view.Term
	}
	s.beginHold(h)
}

// interruptAll returns the members that are worth waiting for.
func (s *Stop) interruptAll(d *delicate, until time.Duration) (awaited []*member) {
	top, below := d.members[0], d.members[1:]
	inner := slices.DeleteFunc(slices.Clone(below), func(m *member) bool { return m.entry == nil || m.dead })
	if top.node.PID == top.node.SID && len(inner) > 0 {
		// The exit of a session's leader hangs up the rest, as git's would a hook that is putting files back.
		s.halt(top)
		top.asked = s.members.send(top, unix.SIGINT)
		s.beginHold(&hold{awaited: inner, until: until, resumes: top})
	} else {
		s.ask(top, unix.SIGINT)
	}
	for _, m := range below {
		ignoresInterrupt := m.entry == nil && m.node.Ignores.Has(unix.SIGINT)
		switch {
		case !ignoresInterrupt:
			s.ask(m, unix.SIGINT)
			awaited = append(awaited, m)
		case len(m.node.Children) == 0: // its end lets the command unwind, as after a hook that has failed
			s.ask(m, unix.SIGTERM)
		}
	}
	return append(awaited, top)
}

// unwind lets the delicate commands end before anything else is signalled, since an agent that exits kills its tools.
func (s *Stop) unwind() {
	for _, d := range s.delicates {
		switch {
		case s.forced.Load() || s.isKeepersJob(d):
		case !d.Server:
			s.askDelicate(d, s.ladder.Grace)
		case len(d.agents) > 0:
			s.askDelicate(d, min(s.ladder.Grace, s.elapsed()+savingTime))
		}
	}
	if len(s.holds) == 0 {
		return
	}
	s.continueStopped()
	for s.isUnwinding() {
		s.publish(view.Progress{Rung: view.Cancel, Entered: s.began, Allowed: s.ladder.Grace, Left: len(s.members.living())})
		s.wait(s.lookInterval)
		s.update(nil)
		s.endHolds()
	}
	s.ladder = s.ladder.after(s.elapsed())
}

// isKeepersJob is for a command under an `agtree run` that is being stopped, and will ask it by itself.
func (s *Stop) isKeepersJob(d *delicate) bool {
	for a := d.members[0].node.Agent; a != nil; a = a.Parent {
		if a.Keeper != nil && s.members.byID[a.Keeper.ID] != nil {
			return true
		}
	}
	return false
}

// isUnwinding keeps an agent waiting for a command that is still writing, for as long as the rest of the ladder can spare.
func (s *Stop) isUnwinding() bool {
	if s.forced.Load() {
		return false
	}
	if len(s.holds) > 0 {
		return true
	}
	keepsAgentWaiting := func(d *delicate) bool { return d.members[0].asked && s.isSaving(d) && len(d.agents) > 0 }
	return s.elapsed() < s.ladder.Grace+s.ladder.KillGrace && slices.ContainsFunc(s.delicates, keepsAgentWaiting)
}

// noteHalfDone says what each delicate command that has ended may have left unfinished.
func (s *Stop) noteHalfDone() {
	for _, d := range s.delicates {
		s.noteUnaskedAgents(d)
		told := map[*catalog.Delicate]bool{}
		for _, m := range d.members {
			if m.entry == nil || told[m.entry] || !m.dead || len(m.signals) == 0 {
				continue
			}
			if leaves := s.halfDone(d, m); leaves != "" {
				told[m.entry] = true
				s.note(text.Clean(fmt.Sprintf("%s (pid %d) was cut short: %s", m.program, m.node.PID, leaves)))
			}
		}
	}
}

func (s *Stop) halfDone(d *delicate, m *member) string {
	wasForced := m.rung == view.Kill || (m.rung != 0 && !m.entry.Server)
	switch {
	case m.program == "git" && s.UnfinishedInGit != nil:
		return s.UnfinishedInGit(d.folder)
	case m.entry.Unwinds && !wasForced:
		return ""
	}
	return m.entry.Leaves
}

// noteUnaskedAgents says why an agent above a long save got no SIGTERM.
func (s *Stop) noteUnaskedAgents(d *delicate) {
	for _, m := range d.agents {
		if m.rung == view.Kill && !slices.Contains(m.signals, "SIGTERM") && !s.forced.Load() {
			saver := d.members[0]
			note := fmt.Sprintf("%s got no SIGTERM, since on its way out it would have killed %s (pid %d) in mid-save",
				m.program, saver.program, saver.node.PID)
			s.note(text.Clean(note))
		}
	}
}
