// Command screenshots draws docs/screenshots from the real binary running the demo.
package main

import (
	"flag"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/vt"

	"github.com/agtree/agtree/dev/stage"
)

// studio takes the pictures.
type studio struct {
	*stage.Stage
	camera camera
	out    string
}

func main() {
	out := flag.String("out", "docs/screenshots", "the folder to write to")
	fonts := flag.String("fonts", "/usr/share/fonts/truetype/dejavu", "the folder of DejaVuSansMono.ttf and its bold")
	peer := flag.String("peer", "", "a `command`, such as btop, to take one picture of as well")
	flag.Parse()
	stage.Tool(func(s *stage.Stage) {
		camera, err := newCamera(*fonts)
		s.Must(err)
		st := studio{s, camera, *out}
		if *peer != "" {
			defer st.shoot(st.open(150, 40, dark, strings.Fields(*peer)...), dark, "peer")
		}
		st.takeAll()
	})
}

func (st studio) takeAll() {
	const trueColour = "COLORTERM=truecolor"
	demo := func(columns, rows int, p palette, variable string) *stage.Terminal {
		t := st.open(columns, rows, p, variable, "agtree", "demo")
		t.See("claude")
		return t
	}
	usual, wide := demo(150, 40, dark, trueColour), demo(200, 50, dark, trueColour)
	small, bright := demo(80, 24, dark, trueColour), demo(120, 36, light, trueColour)
	plain, filmed := demo(100, 30, dark, "NO_COLOR=1"), demo(140, 32, dark, trueColour)
	time.Sleep(12 * time.Second)
	for _, t := range []*stage.Terminal{usual, wide, small, bright, plain} {
		t.Type("!") // the demo's runaway, whose alarm would be in every picture
	}
	time.Sleep(20 * time.Second) // until the graphs have filled
	st.shoot(wide, dark, "200x50")
	st.shoot(small, dark, "80x24")
	st.shoot(bright, light, "light")
	st.shoot(plain, dark, "no-colour")
	st.shootViews(usual)
	st.Must(st.record(filmed).save(filepath.Join(st.out, "demo.gif")))
}

func (st studio) shootViews(t *stage.Terminal) {
	for _, picture := range []struct{ keys, awaited, name string }{
		{"", `Its terminal`, "main"},
		{"2", `safe`, "problems"},
		{"3", `127\.0\.0\.1`, "ports"},
		{"4", `7 .*\d%`, "processes"},
		{"5", `PEAK`, "history"},
		{"1:", `Commands`, "commands"},
		{"\x03\t\tx", `TERM .* 1\.\ds of 2s`, "stopping"},
	} {
		t.Type(picture.keys)
		t.See(picture.awaited)
		st.shoot(t, dark, picture.name)
	}
}

func (st studio) open(columns, rows int, p palette, argv ...string) *stage.Terminal {
	t := st.NewTerminal(columns, rows, argv...)
	t.Inspect(func(e *vt.Emulator) { e.SetDefaultBackgroundColor(p.paper) })
	t.Begin()
	return t
}

func (st studio) shoot(t *stage.Terminal, p palette, name string) {
	time.Sleep(100 * time.Millisecond) // the rest of the frame
	file, err := os.Create(filepath.Join(st.out, name+".png"))
	st.Must(err)
	t.Inspect(func(e *vt.Emulator) {
		st.Must((&png.Encoder{CompressionLevel: png.BestCompression}).Encode(file, st.camera.shoot(e, p)))
	})
	st.Must(file.Close())
}

// record stops the runaway, goes to the agents that need the user, stops the safe problems, and visits the other views.
func (st studio) record(t *stage.Terminal) *film {
	f := &film{}
	for _, step := range []struct {
		keys   string
		frames int
	}{
		{"", 12}, {"!", 16}, {"w", 10}, {"2", 12}, {"S", 6}, {"x", 18}, {"3", 12}, {"4", 14}, {"5", 12}, {"1", 12},
	} {
		t.Type(step.keys)
		for range step.frames {
			due := time.After(frameTime)
			var frame *image.RGBA
			t.Inspect(func(e *vt.Emulator) { frame = st.camera.shoot(e, dark) })
			f.add(frame)
			<-due
		}
	}
	return f
}
