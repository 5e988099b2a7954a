package main

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// A cell, in pixels.
const cellWidth, cellHeight, baseline, margin = 12, 26, 20, 18

type palette struct{ ink, paper color.RGBA }

var (
	dark  = palette{color.RGBA{0xdc, 0xdf, 0xe4, 0xff}, color.RGBA{0x16, 0x18, 0x1d, 0xff}}
	light = palette{color.RGBA{0x24, 0x29, 0x2f, 0xff}, color.RGBA{0xff, 0xff, 0xff, 0xff}}
)

// camera draws an emulator's cells, with every attribute that agtree uses.
type camera struct{ regular, bold font.Face }

func newCamera(dir string) (c camera, err error) {
	if c.regular, err = loadFace(filepath.Join(dir, "DejaVuSansMono.ttf")); err == nil {
		c.bold, err = loadFace(filepath.Join(dir, "DejaVuSansMono-Bold.ttf"))
	}
	return c, err
}

func loadFace(path string) (font.Face, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; install fonts-dejavu-core, or give -fonts", err)
	}
	parsed, err := opentype.Parse(data)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(parsed, &opentype.FaceOptions{Size: 20, DPI: 72})
}

func (c camera) shoot(e *vt.Emulator, p palette) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, e.Width()*cellWidth+2*margin, e.Height()*cellHeight+2*margin))
	paint(picture, picture.Rect, p.paper)
	for y := range e.Height() {
		for x := range e.Width() {
			if cell := e.CellAt(x, y); cell != nil && cell.Width > 0 {
				box := image.Rect(0, 0, cell.Width*cellWidth, cellHeight).Add(image.Pt(margin+x*cellWidth, margin+y*cellHeight))
				c.drawCell(picture, box, cell, p)
			}
		}
	}
	return picture
}

func (c camera) drawCell(picture *image.RGBA, box image.Rectangle, cell *uv.Cell, p palette) {
	var ink, paper color.Color = p.ink, p.paper
	if cell.Style.Fg != nil {
		ink = cell.Style.Fg
	}
	if cell.Style.Bg != nil {
		paper = cell.Style.Bg
	}
	if cell.Style.Attrs&uv.AttrReverse != 0 {
		ink, paper = paper, ink
	}
	if cell.Style.Attrs&uv.AttrFaint != 0 {
		ink = fade(ink, 0x90)
	}
	paint(picture, box, paper)
	if drawShape(picture, box, cell.Content, ink) {
		return
	}
	face := c.regular
	if cell.Style.Attrs&uv.AttrBold != 0 {
		face = c.bold
	}
	(&font.Drawer{Dst: picture, Src: image.NewUniform(ink), Face: face, Dot: fixed.P(box.Min.X, box.Min.Y+baseline)}).DrawString(cell.Content)
}

// drawShape draws lines and blocks to the edges of their cell, as terminals do.
func drawShape(picture *image.RGBA, box image.Rectangle, glyph string, ink color.Color) bool {
	part := func(left, top, right, bottom int) {
		paint(picture, image.Rect(left, top, right, bottom).Add(box.Min), ink)
	}
	const x, y = cellWidth / 2, cellHeight / 2
	if r := []rune(glyph + " ")[0]; r >= braille && r <= braille+0xff {
		drawBraille(picture, box, r-braille, ink)
		return true
	}
	if corner := slices.Index([]string{"╭", "╮", "╰", "╯"}, glyph); corner >= 0 {
		drawCorner(picture, box, corner%2 == 0, corner < 2, ink)
		return true
	}
	arms := map[string]string{"─": "lr", "│": "ud", "├": "udr", "┤": "udl", "└": "ur", "┬": "lrd", "┴": "lru"}[glyph]
	for _, arm := range arms {
		r := map[rune][4]int{'l': {0, y, x, y + 1}, 'r': {x, y, cellWidth, y + 1}, 'u': {x, 0, x + 1, y + 1}, 'd': {x, y, x + 1, cellHeight}}[arm]
		part(r[0], r[1], r[2], r[3])
	}
	switch level := strings.Index("▁▂▃▄▅▆▇█", glyph); {
	case glyph != "" && level >= 0:
		part(0, cellHeight-cellHeight*(level/len("█")+1)/8, cellWidth, cellHeight)
	case glyph == "▌":
		part(0, 0, x, cellHeight)
	case glyph == "■":
		part(1, y-5, cellWidth-1, y+6)
	case glyph == "░":
		paint(picture, box, fade(ink, 0x70))
	case glyph == "⎇": // which the font lacks
		part(2, y-7, 3, y+7)
		part(2, y+1, x+2, y+2)
		part(x+2, y-5, x+3, y+2)
		part(x+1, y-7, x+4, y-4)
	case glyph == "╌":
		part(1, y, x-1, y+1)
		part(x+1, y, cellWidth-1, y+1)
	default:
		return arms != ""
	}
	return true
}

const braille = 0x2800

func drawBraille(picture *image.RGBA, box image.Rectangle, dots rune, ink color.Color) {
	places := []image.Point{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}, {0, 3}, {1, 3}}
	for bit, at := range places {
		if dots&(1<<bit) != 0 {
			paint(picture, image.Rect(1, 1, 5, 5).Add(box.Min).Add(image.Pt(at.X*cellWidth/2, at.Y*cellHeight/4)), ink)
		}
	}
}

// drawCorner draws a quarter circle from the middle of one side of a cell to the middle of the next.
func drawCorner(picture *image.RGBA, box image.Rectangle, opensRight, opensDown bool, ink color.Color) {
	const radius = cellWidth / 2
	sign := map[bool]int{true: 1, false: -1}
	dot := func(across, along int) {
		at := box.Min.Add(image.Pt(cellWidth/2+sign[opensRight]*across, cellHeight/2+sign[opensDown]*along))
		paint(picture, image.Rectangle{at, at.Add(image.Pt(1, 1))}.Intersect(box), ink)
	}
	for angle := 0.0; angle < math.Pi/2; angle += 0.05 {
		dot(radius-int(math.Round(radius*math.Sin(angle))), radius-int(math.Round(radius*math.Cos(angle))))
	}
	for along := radius; along <= cellHeight/2; along++ {
		dot(0, along)
	}
}

func paint(picture *image.RGBA, box image.Rectangle, c color.Color) {
	draw.Draw(picture, box, image.NewUniform(c), image.Point{}, draw.Over)
}

func fade(c color.Color, alpha uint8) color.Color {
	faded := color.NRGBAModel.Convert(c).(color.NRGBA)
	faded.A = alpha
	return faded
}
