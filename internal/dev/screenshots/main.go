// Command screenshots draws docs/screenshots from the real binary running the demo.
package main

import (
	"flag"
	"image/png"
	"os"
	"path/filepath"
	"time"

	"github.com/charmbracelet/x/vt"

	"github.com/agtree/agtree/internal/dev/stage"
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
		t.Type("jjjjj")
		t.See(`x stops 7 processes`)
		shoot(t, dark, "main")
		t.Type("gh\t\t\t")
		t.See(`^▌ .*next dev`)
		shoot(t, dark, "leftovers")
		t.Type("+g\tx")
		t.See(`TERM .* 1\.\ds of 2s`)
		shoot(t, dark, "stopping")
		quit(t)

		t = demo(s, 80, 24, dark)
		shoot(t, dark, "80x24")
		quit(t)

		t = demo(s, 128, 27, light)
		shoot(t, light, "light")
		quit(t)
	})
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
