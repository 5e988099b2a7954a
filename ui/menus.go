package ui

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/popup"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/ui/internal/stops"
	"github.com/agtree/agtree/view"
)

// menuSignals are offered by name, since their numbers differ between systems.
var menuSignals = []struct{ name, does string }{
	{"SIGTERM", "ask it to end"},
	{"SIGKILL", "end it at once"},
	{"SIGINT", "as Ctrl-C"},
	{"SIGHUP", "as a closed terminal"},
	{"SIGQUIT", "end it with a dump"},
	{"SIGABRT", "abort it"},
	{"SIGUSR1", ""},
	{"SIGUSR2", ""},
	{"SIGSTOP", "pause it"},
	{"SIGCONT", "let it go on"},
	{"SIGTSTP", "as Ctrl-Z"},
	{"SIGALRM", ""},
	{"SIGPIPE", ""},
	{"SIGWINCH", ""},
}

// offerPause shows the cautions of a pause, which then takes an enter.
func (c *changes) offerPause(o *stops.Order) {
	pause := popup.Choice{Label: "Pause it", About: o.Plan.Summary(), Do: func() tea.Cmd { return c.stops.CountDown(o) }}
	cautions := stops.CautionParagraphs(c.state.Theme, o)
	c.openMenu(&popup.Menu{Title: "Pause " + o.Plan.Title, Intro: cautions, Choices: []popup.Choice{pause}})
}

// offerSignals opens htop's menu, with the stops first. Its error is view.ErrPending while a far host has yet to plan those.
func (c *changes) offerSignals(whole *stops.Order) error {
	menu := &popup.Menu{Title: "Stop or signal " + whole.Plan.Title, Intro: stops.CautionParagraphs(c.state.Theme, whole)}
	offer := func(label string, o *stops.Order) {
		menu.Choices = append(menu.Choices, popup.Choice{Label: label, About: o.Plan.Summary(), Do: func() tea.Cmd { return c.begin(o) }})
	}
	offer("Stop the tree", whole)
	var failures error
	for _, wanted := range []part{thisTurn, earlierTurns} {
		o, err := c.planPart(whole.Plan, wanted)
		failures = errors.Join(failures, err)
		if err == nil && o.Plan.Running > 0 && o.Plan.Running < whole.Plan.Running {
			offer("Stop "+wanted.name, o)
		}
	}
	if len(whole.Plan.Suspects) > 0 {
		o, err := c.planWithSuspects(whole)
		failures = errors.Join(failures, err)
		if err == nil {
			offer("Stop its suspects too", o)
		}
	}
	if errors.Is(failures, view.ErrPending) {
		return view.ErrPending
	}
	menu.Choices = append(menu.Choices, c.signalChoices(whole)...)
	c.openMenu(menu)
	return nil
}

// signalChoices count down without a question, since their menu has shown the cautions.
func (c *changes) signalChoices(whole *stops.Order) (choices []popup.Choice) {
	reach, plan := "to it alone", new(*whole.Plan)
	if n := len(plan.Request.Targets); n > 1 {
		reach = "to each of " + strconv.Itoa(n)
	} else if r := c.selected; r != nil && len(r.Chain) > 0 { // its wrappers would only leave it behind
		reach, plan.Title = "to "+r.Worker().Program, r.Worker().Label()
		plan.Request.Targets = []string{r.Worker().ID.String()}
	}
	for _, sig := range menuSignals {
		o := &stops.Order{Plan: plan, Control: view.Control{Action: view.Signal, Signal: sig.name}}
		choices = append(choices, popup.Choice{
			Number: int(unix.SignalNum(sig.name)), Label: sig.name, About: text.Join(": ", reach, sig.does),
			Do: func() tea.Cmd { return c.stops.CountDown(o) },
		})
	}
	return choices
}

// commandsMenu lists every action. Those that change processes come last, so that a bare enter is harmless.
func commandsMenu(s *state.State, do func(keymap.Action) tea.Cmd) *popup.Menu {
	var harmless, changing []popup.Choice
	for _, b := range s.Keymap.Bindings {
		c := popup.Choice{Label: b.Help().Desc, About: b.Help().Key, Do: func() tea.Cmd { return do(b.Action) }}
		if b.Action.ChangesProcesses() {
			changing = append(changing, c)
		} else if b.Action != keymap.Commands {
			harmless = append(harmless, c)
		}
	}
	return popup.Searchable(&popup.Menu{Title: "Commands", Choices: slices.Concat(harmless, changing)})
}

// usersMenu sets the user: of the filter.
func usersMenu(s *state.State, bar *filterBar, refilter func()) *popup.Menu {
	counts := map[string]int{}
	for p := range s.Listing.Processes() {
		counts[p.User]++
	}
	delete(counts, "")
	others := slices.DeleteFunc(strings.Fields(bar.input.Value()), func(word string) bool { return strings.HasPrefix(word, "user:") })
	show := func(word string) func() tea.Cmd {
		return func() tea.Cmd {
			bar.set(text.Join(" ", strings.Join(others, " "), word))
			refilter()
			return nil
		}
	}
	choices := []popup.Choice{{Label: "everyone", Do: show("")}}
	for _, user := range slices.Sorted(maps.Keys(counts)) {
		choices = append(choices, popup.Choice{Label: user, About: text.Count(counts[user], "process"), Do: show("user:" + user)})
	}
	return &popup.Menu{Title: "Show the processes of", Choices: choices}
}
