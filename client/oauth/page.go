package oauth

import (
	_ "embed"
	"html"
	"net/http"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
)

//go:embed page.html
var page string

// writePage tells the browser how the sign-in went. It fills the page by
// hand to keep html/template, and its start-up cost, out of the binary.
func writePage(w http.ResponseWriter, name string, outcome error) {
	status, state := http.StatusOK, "done"
	title, detail, next := "Signed in to "+name, "All your agents share this sign-in.", "You can close this tab."
	if outcome != nil {
		failure := model.AsError(outcome)
		status, state = http.StatusBadRequest, "failed"
		title, detail, next = "Not signed in to "+name, sentence(failure.Message), "Go back to the terminal."
		if failure.Fix != "" {
			next = "Next: " + failure.Fix + "."
		}
	}
	text := func(s string) string { return html.EscapeString(plain.Line(s)) }
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = strings.NewReplacer("{{state}}", state, "{{title}}", text(title), "{{detail}}", text(detail), "{{next}}", text(next)).WriteString(w, page)
}

// sentence gives a message, which begins with a plain word or a host name, its full stop.
func sentence(message string) string {
	if word, _, _ := strings.Cut(message, " "); word != "" && !strings.ContainsAny(word, ".:") {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	return strings.TrimSuffix(message, ".") + "."
}
