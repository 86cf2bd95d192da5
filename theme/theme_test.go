package theme

import (
	"fmt"
	"image/color"
	"math"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func luminance(c color.Color) float64 {
	r, g, b, _ := c.RGBA()
	linear := func(v uint32) float64 { return math.Pow((float64(v)/0xffff+0.055)/1.055, 2.4) }
	return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b)
}

func colorIn(t *testing.T, code, layer string) color.Color {
	_, spec, _ := strings.Cut(code, layer+";")
	var r, g, b uint8
	if _, err := fmt.Sscanf(spec, "2;%d;%d;%d", &r, &g, &b); err == nil {
		return color.RGBA{r, g, b, 255}
	}
	if _, err := fmt.Sscanf(spec, "5;%d", &r); err != nil {
		t.Fatalf("no colour in %q", code)
	}
	return ansi.IndexedColor(r)
}

func TestTextReadsOnItsBackground(t *testing.T) {
	defer Tint(false)
	checkContrast(t)
	Tint(true)
	checkContrast(t)
}

func checkContrast(t *testing.T) {
	for mode, page := range map[Mode]color.Color{Dark: color.RGBA{30, 30, 30, 255}, Light: color.White} {
		selected := colorIn(t, Selected.start(mode), "48")
		for _, style := range []Style{Muted, Accent, Heading, Good, Warn, Bad, Info, Link, Match, JSONLiteral} {
			for background, least := range map[color.Color]float64{page: 4.5, selected: 4} {
				a, b := luminance(colorIn(t, style.start(mode), "38"))+0.05, luminance(background)+0.05
				if contrast := max(a, b) / min(a, b); contrast < least {
					t.Errorf("style %d in mode %d has a contrast of %.1f on %v", style, mode, contrast, background)
				}
			}
		}
	}
}

func TestRenderClosesEachLineAndKeepsTheBackground(t *testing.T) {
	if got, want := Good.Render("a\nb"), "\x1b[32ma\x1b[39m\n\x1b[32mb\x1b[39m"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSpins(t *testing.T) {
	for _, frame := range spinnerFrames {
		if !Spins(string(frame)) {
			t.Errorf("%c is not seen as a spinner", frame)
		}
	}
	if Spins(Done("ok") + Bar(0.5, 4)) {
		t.Error("a still line is seen as a spinner")
	}
}
