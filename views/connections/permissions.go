package connections

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"patchbay/base/model"
	"patchbay/core/connection"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
)

const (
	moreTitle = "More workspace actions"
	// sidePaneFrom is the least width at which the grant stands beside the lists.
	sidePaneFrom = 110
	modeLines    = 2
)

type checklist = ui.Checklist[model.Operation]

// permissionsStep is where writes are ticked. It ticks none by itself.
type permissionsStep struct {
	step
	wizard      *wizard
	selecting   bool // false is read only, whatever has been ticked
	setup, more checklist
	focus       *checklist
	typed       []model.Operation
	looking     bool // for more actions, in the catalogs of the credentials held
	looked      bool

	// What is ticked, kept so that a frame need not walk every operation.
	writes, reads []string
	usualReads    []string // those that go with any write
	readsPane     ui.Text
	// Where each list was last drawn, for the mouse.
	setupTop, moreTitleAt, moreTop, listWidth int
}

func newPermissionsStep(w *wizard) *permissionsStep {
	s := &permissionsStep{step: newStep(stepPermissions), wizard: w, usualReads: connection.IDs(w.offer.Reads)}
	earlier := map[string]bool{}
	for _, id := range w.replaces.Writes {
		earlier[id] = true
	}
	row := func(operation model.Operation) ui.Row {
		row := ui.Row{Title: operation.ID, Note: operation.Description}
		switch {
		case operation.Read():
			row.Group, row.Badge = "Reads that a write may need", theme.Good.Render("read")
		case earlier[operation.ID]:
			row.Badge = theme.Info.Render("on the old key")
		case operation.Destructive():
			row.Badge = theme.Bad.Render("destructive")
		}
		return row
	}
	s.setup = checklist{List: ui.List[model.Operation]{Row: row}, Changed: s.count}
	s.more = checklist{List: ui.List[model.Operation]{Row: row}, Changed: s.count}
	s.setup.SetItems(w.offer.Setup)
	s.fillMore()
	if s.focus = &s.setup; len(w.offer.Setup) == 0 {
		s.focus = &s.more
	}
	s.readsPane = ui.Text{Static: true, Render: s.readOnlyView}
	s.setMode(false)
	return s
}

func (s *permissionsStep) fillMore() {
	offer := s.wizard.offer
	known := slices.Concat(offer.More, offer.OtherReads)
	typed := slices.DeleteFunc(slices.Clone(s.typed), func(typed model.Operation) bool {
		return slices.ContainsFunc(known, func(o model.Operation) bool { return o.ID == typed.ID })
	})
	all := slices.Concat(typed, known)
	slices.SortStableFunc(all, func(a, b model.Operation) int { return rank(a) - rank(b) })
	s.more.SetItems(all)
	s.count()
}

func rank(operation model.Operation) int {
	if operation.Read() {
		return 1
	}
	return 0
}

func (s *permissionsStep) count() {
	s.writes, s.reads = nil, nil
	for _, operation := range slices.Concat(s.setup.Ticked(), s.more.Ticked()) {
		if operation.Read() {
			s.reads = append(s.reads, operation.ID)
		} else {
			s.writes = append(s.writes, operation.ID)
		}
	}
}

// Init implements nav.Screen. It runs again when the person comes forward to this step a second time.
func (s *permissionsStep) Init() { s.looking = false }

func (s *permissionsStep) setMode(selecting bool) {
	w := s.wizard
	if s.selecting, s.Body = selecting, nil; !selecting {
		s.Body = &s.readsPane // the frame then tells of lines that are cut off
	}
	if !selecting || s.looked || s.looking || w.workspace.Local() {
		return
	}
	offer := w.offer
	s.looking = true
	nav.Do(s, func(ctx context.Context) (connection.Offer, error) { return w.tab.connections.Widen(ctx, offer), nil }, func(widened connection.Offer, _ error) {
		w.offer, s.looking, s.looked = widened, false, true
		s.fillMore()
	})
}

func (s *permissionsStep) Typing() bool { return s.selecting && s.focus.Typing() }

func (s *permissionsStep) Keys() []ui.Key {
	masheev := !s.wizard.workspace.Local()
	search := ui.Bind("/", "search more actions", func() {
		s.setMode(true)
		if s.focus = &s.more; len(s.more.Items()) > 0 {
			s.more.StartFilter()
		} else if masheev && !s.looking {
			s.askForID()
		}
	})
	next := ui.Bind("enter", "review", s.review)
	if !s.selecting {
		return []ui.Key{next, ui.Bind("space right m", "select operations", func() { s.setMode(true) }), search}
	}
	moves := []ui.Key{ui.Bind("up k", "move up", func() { s.move(-1) }).Motion(), ui.Bind("down j", "move down", func() { s.move(1) }).Motion()}
	if s.Typing() {
		tick := s.more.On("tab", "tick", func(operation model.Operation) {
			s.more.Tick(operation.ID, !s.more.IsTicked(operation.ID))
			s.count()
		})
		return append([]ui.Key{tick}, s.more.Keys()...)
	}
	own := s.focus.Keys()
	return slices.Concat(own[:1], []ui.Key{
		search,
		next.Unless(len(s.writes) == 0, "tick a write with space, or go back to read only with m"),
		ui.Bind("m left", "read only", func() { s.setMode(false) }),
		ui.Bind("+", "type an id", s.askForID).Unless(!masheev, "every write that the role allows is listed"),
		ui.Bind("l", "link by OAuth instead", s.wizard.linkInstead).Unless(!masheev, "OAuth is for Masheev workspaces").Quiet(),
	}, moves, own[1:])
}

// move goes on from the end of one list to the other.
func (s *permissionsStep) move(by int) {
	before, _ := s.focus.Selected()
	s.focus.Move(by)
	switch after, _ := s.focus.Selected(); {
	case before.ID != after.ID || len(s.setup.Items()) == 0:
	case by > 0:
		s.focus = &s.more
	default:
		s.focus = &s.setup
	}
}

func (s *permissionsStep) Update(msg tea.Msg) {
	click, isClick := msg.(tea.MouseClickMsg)
	switch {
	case isClick && click.Y == 0:
		s.setMode(click.X > len("( ) Read only "))
	case !s.selecting:
		s.readsPane.Update(msg)
	case !isClick:
		s.focus.Update(msg)
	case click.X >= s.listWidth:
	case click.Y >= s.moreTitleAt:
		s.focus = &s.more
		s.more.Update(ui.Shift(msg, 0, s.moreTop))
	case click.Y > s.setupTop:
		s.focus = &s.setup
		s.setup.Update(ui.Shift(msg, 0, s.setupTop))
	case len(s.setup.Items()) > 0:
		s.focus = &s.setup
	}
}

func (s *permissionsStep) askForID() {
	s.Ask(nav.Prompt{
		Title: "Add an operation by its id", Action: "add and tick",
		Intro: theme.Muted.Render("Masheev decides whether a key may hold it. An allowlist limits reads too, so a later 403 may be a read that is missing."),
		Fields: []ui.Field{
			{Label: "Id", Placeholder: "contacts.update", Required: true, Check: connection.CheckID},
			{Label: "It is a", Options: []string{"write", "read"}},
		},
		Done: func(values []string) {
			operation := model.Operation{ID: values[0], Description: "Typed by you", Type: model.Mutation}
			if values[1] == "read" {
				operation.Type = model.Query
			}
			s.add(operation)
		},
	})
}

func (s *permissionsStep) add(operation model.Operation) {
	same := func(o model.Operation) bool { return o.ID == operation.ID }
	switch {
	case slices.Contains(s.usualReads, operation.ID):
		s.Notice(operation.ID + " goes with any write already")
		return
	case slices.ContainsFunc(s.setup.Items(), same):
		s.focus = &s.setup
	default:
		s.focus, s.typed = &s.more, append(slices.DeleteFunc(s.typed, same), operation)
	}
	s.focus.Tick(operation.ID, true)
	s.fillMore()
	s.focus.Select(operation.ID)
}

func (s *permissionsStep) review() {
	w := s.wizard
	request := connection.Request{Name: w.name, Days: w.days, Replaces: w.replaces}
	if s.selecting {
		request.Writes, request.Reads = s.writes, s.reads
	}
	review, err := w.offer.Review(request)
	if err != nil {
		s.Fail(err)
		return
	}
	s.Push(newReviewStep(w, review))
}
