package skills

import (
	"strings"

	"patchbay/base/plain"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/markdown"
	"patchbay/views/nav"
)

const (
	// previewBytes keeps the cursor quick over long skills. The reader shows all.
	previewBytes = 8 << 10
	widestText   = 100
)

// preview keeps the styled start of the body that a detail pane shows.
type preview struct {
	body, styled string
	width        int
	mode         theme.Mode
}

func (p *preview) render(body string, width int) string {
	if body == "" {
		return ""
	}
	if p.body != body || p.width != width || p.mode != theme.Current() {
		more := ""
		start := body
		if len(body) > previewBytes {
			start, more = strings.ToValidUTF8(body[:previewBytes], "")+"…", theme.Muted.Render("The rest shows when you read it.")
		}
		styled := ui.Sections(ui.Lines(theme.Faint.Render(strings.Repeat("─", width)), markdown.Render(start, width)), more)
		*p = preview{body: body, styled: styled, width: width, mode: theme.Current()}
	}
	return p.styled
}

func reader(id, body string) nav.Screen {
	return nav.Reader(plain.Line(id), func(width int) string { return markdown.Render(body, min(width, widestText)) })
}

func warning(text string, width int) string {
	if text == "" {
		return ""
	}
	return ui.Hang(theme.Attention("")+" ", plain.Line(text), width)
}
