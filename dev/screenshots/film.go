package main

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"os"
	"slices"
	"time"
)

// frameTime is how long one frame of a film shows.
const frameTime = 200 * time.Millisecond

// film is a recording, as a GIF that loops.
type film struct {
	gif.GIF
	last    *image.RGBA
	colours color.Palette
	indexes map[color.RGBA]uint8
}

// add stores only the part of a frame that has changed.
func (f *film) add(frame *image.RGBA) {
	changed := frame.Rect
	if f.last == nil {
		f.indexes = map[color.RGBA]uint8{}
	} else {
		changed = difference(f.last, frame)
	}
	f.last = frame
	if changed.Empty() {
		f.Delay[len(f.Delay)-1] += int(frameTime / (10 * time.Millisecond))
		return
	}
	part := image.NewPaletted(changed, nil)
	for y := changed.Min.Y; y < changed.Max.Y; y++ {
		for x := changed.Min.X; x < changed.Max.X; x++ {
			part.SetColorIndex(x, y, f.index(frame.RGBAAt(x, y)))
		}
	}
	f.Image, f.Delay = append(f.Image, part), append(f.Delay, int(frameTime/(10*time.Millisecond)))
}

// index gives a colour a place of its own in the palette, unless one that looks the same has one.
func (f *film) index(c color.RGBA) uint8 {
	const alike, most = 12, 256
	if i, known := f.indexes[c]; known {
		return i
	}
	near := func(a, b uint8) bool { return max(a, b)-min(a, b) <= alike }
	i := slices.IndexFunc(f.colours, func(other color.Color) bool {
		o := other.(color.RGBA)
		return near(o.R, c.R) && near(o.G, c.G) && near(o.B, c.B)
	})
	if i < 0 && len(f.colours) < most {
		i, f.colours = len(f.colours), append(f.colours, c)
	} else if i < 0 {
		i = f.colours.Index(c)
	}
	f.indexes[c] = uint8(i)
	return uint8(i)
}

func difference(a, b *image.RGBA) (changed image.Rectangle) {
	for y := range a.Rect.Dy() {
		for x := range a.Rect.Dx() {
			if a.RGBAAt(x, y) != b.RGBAAt(x, y) {
				changed = changed.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return changed
}

func (f *film) save(path string) error {
	for _, frame := range f.Image {
		frame.Palette = f.colours
	}
	var encoded bytes.Buffer
	if err := gif.EncodeAll(&encoded, &f.GIF); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o644)
}
