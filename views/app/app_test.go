package app

import (
	"strings"
	"testing"

	"patchbay/views/nav/navtest"
)

func TestThePaletteFindsTheWordsOfTheReadme(t *testing.T) {
	app := navtest.Run(t, newHost(t.Context(), offline(t))).See("No connectors yet")
	for query, first := range map[string]string{
		"move in": "Move in", "import servers": "Move in", "connect agent": "Connect an agent client", "doctor": "Doctor",
		"revoke": "Go to Connections", "higgsfield mode": "Go to Plugins", "watch": "Go to Activity",
	} {
		app.Press("ctrl+p").Type(query).See("▸ " + first).Press("esc")
	}
	if app.Press("ctrl+p").Type("zzz").See("Nothing matches"); strings.Contains(app.Text(), "clears the filter") {
		t.Error("esc closes the palette, and is said to clear its filter")
	}
	app.Press("esc", "ctrl+p", "end").See("Go to Connections  issue or revoke a key")
	app.Press("esc", "ctrl+p").Type("move in").Press("enter").See("Connectors › Move in")
}
