// Command screenshots draws docs/screenshots from the real binary running the demo.
package main

import (
	"flag"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"time"

	"github.com/charmbracelet/x/vt"

	"github.com/agtree/agtree/dev/stage"
)

func main() {
	out := flag.String("out", "docs/screenshots", "the folder to write to")
	fonts := flag.String("fonts", "/usr/share/fonts/truetype/dejavu", "the folder of DejaVuSansMono.ttf and its bold")
	flag.Parse()
	stage.Tool(func(s *stage.Stage) {
		camera, err := newCamera(*fonts)
		s.Must(err)
		shoot := func(t *stage.Terminal, p palette, name string) {
			time.Sleep(100 * time.Millisecond) // the rest of the frame
			file, err := os.Create(filepath.Join(*out, name+".png"))
			s.Must(err)
			t.Inspect(func(e *vt.Emulator) {
				s.Must((&png.Encoder{CompressionLevel: png.BestCompression}).Encode(file, camera.shoot(e, p)))
			})
			s.Must(file.Close())
		}

		t := demo(s, 128, 27, dark)
		t.Type("jjjjjj")
		t.See(`waits +for`)
		shoot(t, dark, "main")
		t.Type("g\x1b[20~")
		t.See(`SIGKILL`)
		shoot(t, dark, "menu")
		t.Type("q\t\t\t")
		t.See(`^▌ .*next dev`)
		shoot(t, dark, "leftovers")
		t.Type("g\tx")
		t.See(`TERM .* 1\.\ds of 2s`)
		shoot(t, dark, "stopping")
		quit(t)

		t = demo(s, 128, 24, dark)
		s.Must(record(t, camera).save(filepath.Join(*out, "demo.gif")))
		quit(t)

		t = demo(s, 80, 24, dark)
		shoot(t, dark, "80x24")
		quit(t)

		t = demo(s, 128, 27, light)
		shoot(t, light, "light")
		quit(t)
	})
}

// record goes to the agent that waits, stops a dev server's agent, and then all leftovers.
func record(t *stage.Terminal, c camera) *film {
	f := &film{}
	for _, step := range []struct {
		keys   string
		frames int
	}{
		{"", 10},
		{"w", 10},
		{"k", 1},
		{"k", 1},
		{"k", 7},
		{"x", 30},
		{"/", 2},
		{"left", 2},
		{"over", 3},
		{"\r", 3},
		{"A", 6},
		{"x", 12},
		{"\x1b", 3},
		{"g", 15},
	} {
		t.Type(step.keys)
		for range step.frames {
			due := time.After(frameTime)
			var frame *image.RGBA
			t.Inspect(func(e *vt.Emulator) { frame = c.shoot(e, dark) })
			f.add(frame)
			<-due
		}
	}
	return f
}

// demo returns once the sparklines have filled.
func demo(s *stage.Stage, columns, rows int, p palette) *stage.Terminal {
	t := s.NewTerminal(columns, rows, "agtree", "demo")
	t.Inspect(func(e *vt.Emulator) { e.SetDefaultBackgroundColor(p.paper) })
	t.Begin()
	t.See("claude")
	time.Sleep(11 * time.Second)
	return t
}

func quit(t *stage.Terminal) {
	t.Type("q")
	t.Exited()
}
