package plugins

import (
	"context"

	"patchbay/core/integration"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

// login is a dialog that stays open while Higgsfield's own login runs.
type login struct {
	nav.Page
	board   *integration.Board
	address string
	last    string // the last thing that it printed, other than the address
}

func newLogin(board *integration.Board) *login {
	return &login{Page: nav.Page{Title: "Sign in to Higgsfield", Float: 72}, board: board}
}

func (l *login) Init() {
	nav.Do(l, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, l.board.Login(ctx, func(line, address string) {
			l.Post(func() {
				if address != "" && l.address == "" {
					l.address = address
				} else if line != "" {
					l.last = line
				}
			})
		})
	}, func(_ struct{}, err error) {
		l.Pop()
		if err != nil {
			l.Fail(err)
			return
		}
		l.Toast("Signed in to Higgsfield")
	})
}

func (l *login) View(width, _ int) string {
	return ui.Sections(
		ui.Hang(theme.Spinner()+" ", "Finish signing in with your browser.", width),
		ui.Wrap(theme.Link.Render(l.address), width),
		ui.Wrap(theme.Muted.Render(l.last), width),
	)
}

func (l *login) Keys() []ui.Key {
	const why = "Higgsfield has shown no address yet"
	return []ui.Key{
		ui.Bind("o", "open again", func() { l.Browse(l.address) }).Unless(l.address == "", why),
		ui.Bind("c", "copy address", func() { l.Copy("the address", l.address) }).Unless(l.address == "", why),
	}
}
