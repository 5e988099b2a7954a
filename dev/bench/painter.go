package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/vt"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/ui/paint"
)

// replay shows recorded screens in turn, one a second, by the painter or else by Bubble Tea's renderer.
type replay struct {
	screens []string
	shown   int
	painter *paint.Painter
}

func (r *replay) Init() tea.Cmd {
	return tea.Tick(time.Second, func(at time.Time) tea.Msg { return at })
}

func (r *replay) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if _, due := msg.(time.Time); !due {
		return r, nil
	}
	r.shown++
	if r.painter != nil {
		r.painter.Paint(strings.Split(r.screens[r.shown%len(r.screens)], "\n"))
	}
	return r, r.Init()
}

func (r *replay) View() tea.View {
	return tea.View{Content: r.screens[r.shown%len(r.screens)], AltScreen: true}
}

// painters measures drawing alone, on the screens of the real console's demo.
func painters(s *stage.Stage) {
	demo := s.Terminal(columns, rows, "agtree", "demo")
	demo.See("claude")
	var screens []string
	for range 5 {
		time.Sleep(time.Second)
		demo.Inspect(func(e *vt.Emulator) { screens = append(screens, e.Render()) })
	}
	end(s, demo)

	own := paint.New(io.Discard, false)
	own.Clear(rows)
	fmt.Printf("%-36s %12s\n", "", "CPU ms per s")
	for _, c := range []struct {
		name    string
		painter *paint.Painter
		options []tea.ProgramOption
	}{
		{"agtree's painter", own, []tea.ProgramOption{tea.WithoutRenderer(), tea.WithFPS(1)}},
		{"Bubble Tea's renderer, 60 frames/s", nil, nil},
		{"Bubble Tea's renderer, 20 frames/s", nil, []tea.ProgramOption{tea.WithFPS(20)}},
	} {
		options := append([]tea.ProgramOption{tea.WithInput(nil), tea.WithOutput(io.Discard), tea.WithWindowSize(columns, rows)}, c.options...)
		program, cost := tea.NewProgram(&replay{screens: screens, painter: c.painter}, options...), make(chan time.Duration, 1)
		go func() {
			cost <- cpuPerSecond(os.Getpid())
			program.Quit()
		}()
		_, err := program.Run()
		s.Must(err)
		fmt.Printf("%-36s %12.1f\n", c.name, ms(<-cost))
	}
}
