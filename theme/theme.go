// Package theme names every colour and glyph by what it means.
package theme

import (
	"strings"
	"sync/atomic"
)

// Mode is what is known about the terminal's background.
type Mode int32

// Until the background is known, styles use the terminal's own 16 colours, which read on any.
const (
	Unknown Mode = iota
	Dark
	Light
)

var mode atomic.Int32

// Use sets the mode for all that is rendered from now on.
func Use(m Mode) { mode.Store(int32(m)) }

var tinted atomic.Bool

// Tint says that the terminal has full colour, so that the greys can lean toward the accent.
func Tint(on bool) { tinted.Store(on) }

var colourless atomic.Bool

// Colourless says that colours will be dropped. The styles of Unknown then hold whatever the
// background, since they tell a hint from a value by dim and reverse text and not by greys.
func Colourless(on bool) { colourless.Store(on) }

// Current is the mode in use. A cache of rendered text belongs to one mode.
func Current() Mode {
	if colourless.Load() {
		return Unknown
	}
	return Mode(mode.Load())
}

// Style is a meaning that text can have.
type Style uint8

// The styles. None is the only sign of a state: a word or a glyph goes with it.
const (
	Plain    Style = iota
	Strong         // names and titles
	Muted          // descriptions and labels
	Faint          // borders and rules
	Accent         // focus, and keys to press
	Heading        // the title of a pane or section
	Good           // done, signed in, a read
	Warn           // needs attention, a write
	Bad            // failed, destructive
	Info           // running, and commands to type
	Link           // an address
	Match          // the letters that a filter found
	Emphasis       // italic
	Cursor         // the cell where typing goes
	Selected       // the background of the row under the cursor
	Button         // the choice that enter takes
	Danger         // the same, when it destroys something
	JSONKey
	JSONString
	JSONNumber
	JSONLiteral
)

// codes holds a style's SGR parameters: those that start it in each Mode, and those that end it.
type codes struct {
	start [3]string
	end   string
}

const (
	violetDark, violetLight = "2;177;151;252", "2;103;65;217"
	redDark, redLight       = "2;255;123;134", "2;201;42;42"
	greenDark, greenLight   = "2;105;219;156", "2;24;124;72"
	amberDark, amberLight   = "2;245;194;107", "2;154;98;0"
	blueDark, blueLight     = "2;116;199;236", "2;16;107;163"
	pinkDark, pinkLight     = "2;247;143;200", "2;194;37;112"
	inkDark, inkLight       = "2;20;22;28", "2;255;255;255"
)

// The greys are of the 256-colour palette, since a terminal with no more would turn a tint into a loud colour.
var styles = [...]codes{
	Strong:      {[3]string{"1", "1", "1"}, "22"},
	Muted:       {[3]string{"2", "38;5;246", "38;5;242"}, "22;39"},
	Faint:       {[3]string{"2", "38;5;239", "38;5;249"}, "22;39"},
	Accent:      {[3]string{"35", "38;" + violetDark, "38;" + violetLight}, "39"},
	Heading:     {[3]string{"1;35", "1;38;" + violetDark, "1;38;" + violetLight}, "22;39"},
	Good:        {[3]string{"32", "38;" + greenDark, "38;" + greenLight}, "39"},
	Warn:        {[3]string{"33", "38;" + amberDark, "38;" + amberLight}, "39"},
	Bad:         {[3]string{"31", "38;" + redDark, "38;" + redLight}, "39"},
	Info:        {[3]string{"36", "38;" + blueDark, "38;" + blueLight}, "39"},
	Link:        {[3]string{"4;36", "4;38;" + blueDark, "4;38;" + blueLight}, "24;39"},
	Match:       {[3]string{"4;35", "4;38;" + pinkDark, "4;38;" + pinkLight}, "24;39"},
	Emphasis:    {[3]string{"3", "3", "3"}, "23"},
	Cursor:      {[3]string{"7", "7", "7"}, "27"},
	Selected:    {[3]string{"", "48;5;236", "48;5;255"}, "49"},
	Button:      {[3]string{"1;7;35", "1;38;" + inkDark + ";48;" + violetDark, "1;38;" + inkLight + ";48;" + violetLight}, "22;27;39;49"},
	Danger:      {[3]string{"1;7;31", "1;38;" + inkDark + ";48;" + redDark, "1;38;" + inkLight + ";48;" + redLight}, "22;27;39;49"},
	JSONKey:     {[3]string{"36", "38;" + blueDark, "38;" + blueLight}, "39"},
	JSONString:  {[3]string{"32", "38;" + greenDark, "38;" + greenLight}, "39"},
	JSONNumber:  {[3]string{"33", "38;" + amberDark, "38;" + amberLight}, "39"},
	JSONLiteral: {[3]string{"35", "38;" + pinkDark, "38;" + pinkLight}, "39"},
}

// tints replace the greys where there is full colour.
var tints = [len(styles)][3]string{
	Muted:    {Dark: "38;2;150;152;172", Light: "38;2;102;102;122"},
	Faint:    {Dark: "38;2;72;73;94", Light: "38;2;190;188;208"},
	Selected: {Dark: "48;2;45;41;68", Light: "48;2;239;235;253"},
}

func (s Style) start(m Mode) string {
	if tint := tints[s][m]; tint != "" && tinted.Load() {
		return tint
	}
	return styles[s].start[m]
}

// Render styles each line of text. It ends only what it started, so text keeps a background
// that is put around it. The output is in full colour: the app and lipgloss.Fprint reduce it
// to what the terminal has.
func (s Style) Render(text string) string {
	code := s.start(Current())
	if code == "" || text == "" {
		return text
	}
	start, end := "\x1b["+code+"m", "\x1b["+styles[s].end+"m"
	return start + strings.ReplaceAll(text, "\n", end+"\n"+start) + end
}
