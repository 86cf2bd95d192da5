package flows

import (
	"context"
	"path/filepath"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/nav"
	"patchbay/views/signin"
)

// WaitsFor names a connector's error that is a state and not a failure, since one key ends it.
// Any other error, and nil, gives "".
func WaitsFor(err error) string {
	switch {
	case model.Is(err, model.Untrusted):
		return "waits for trust"
	case model.Is(err, model.MissingKey):
		return "needs a key"
	case model.Is(err, model.NeedsSignIn):
		return "needs sign-in"
	}
	return ""
}

// Fix is the key that mends a connector's error: it signs in, sets keys, reviews changes, or else
// edits the entry. Done runs once that has worked.
func Fix(from nav.Screen, o *org.Org, id string, err error, done func()) ui.Key {
	on := nav.PageOf(from)
	switch e := model.AsError(err); e.Code {
	case model.NeedsSignIn:
		return SignIn(from, o, id, done)
	case model.MissingKey:
		return ui.Bind("s", "set its keys", func() { SetKeys(from, o, e.Keys, done) })
	case model.Untrusted:
		return ui.Bind("v", "review changes", func() { on.Push(Trust(o, done)) })
	}
	return ui.Bind("e", "edit", func() { Edit(from, o, id, done) })
}

// SignIn is the key that signs a connector in.
func SignIn(from nav.Screen, o *org.Org, id string, done func()) ui.Key {
	on := nav.PageOf(from)
	return ui.Bind("s", "sign in", func() {
		var connector model.Connector
		on.Run("Reading the org", func(context.Context) (err error) {
			connector, err = o.Connector(id)
			return err
		}, func() { on.Push(signin.New(o, connector, done)) })
	})
}

// ProblemRow stands in a list for a file of the org that has a fault.
func ProblemRow(problem *model.Problem) ui.Row {
	return ui.Row{ID: problem.Error(), Group: "Faults", Mark: theme.Failed(""), Title: filepath.Base(problem.Path), Badge: theme.Bad.Render("broken file")}
}

// ProblemDetail is the detail of a ProblemRow.
func ProblemDetail(problem *model.Problem, width int) string {
	shown := *problem
	shown.Path = home.Short(shown.Path)
	return ui.Sections(ui.Problem(shown.Err(), width), ui.Hint("e", "opens it in your editor"))
}

// Trouble shows a connector's error with the key that mends it.
func Trouble(err error, fix ui.Key, width int) string {
	shown := ui.Problem(err, width)
	if WaitsFor(err) != "" {
		shown = ui.Hang(theme.Attention("")+" ", plain.Text(err.Error()), width)
	}
	return shown + "\n  " + ui.Hint(fix.Label(), fix.Help)
}
