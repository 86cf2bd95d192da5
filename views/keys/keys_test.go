package keys_test

import (
	"path/filepath"
	"testing"

	"patchbay/e2e/viewtest"
	"patchbay/views/keys"
	"patchbay/views/nav/navtest"
)

func TestAMissingKeyComesFirstAndCanBeSetAndRemoved(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Add(t, o, "shelf", "https://shelf.test/mcp", "SHELF_TOKEN")
	const value = "card-0123456789-abcd"
	app := navtest.Open(t, keys.New(o)).See("▸ ! SHELF_TOKEN", "missing").Press("enter").Paste(value + "\r\n").Gone("0123456789").CheckSizes()
	app.Press("enter").See("Saved SHELF_TOKEN", "card…abcd").Gone("0123456789").CheckSizes()
	if got := viewtest.Key(t, o, "SHELF_TOKEN"); got != value {
		t.Errorf("saved %q", got)
	}
	app.Press("d").See("Needed by shelf").Press("y").See("missing")
}

func TestAddChecksTheNameAndImportKeepsWhatDiffers(t *testing.T) {
	o := viewtest.Org(t)
	viewtest.Write(t, o, "some.env", "MINE=theirs\nOTHER=2\n")
	app := navtest.Open(t, keys.New(o)).See("Not set").Press("a").Type("mine").Press("enter").See("✗").Press("ctrl+u").Type("MINE").Press("enter")
	app.Type("ours").Press("enter").See("▸ ✓ MINE").Press("a").Type("MINE").Press("enter").See("has MINE already").Press("esc")
	app.Press("i").Paste(filepath.Join(o.Dir, "some.env")).Press("ctrl+s").See("Read 2 keys", "differs", "added")
	if viewtest.Key(t, o, "MINE") != "ours" || viewtest.Key(t, o, "OTHER") != "2" {
		t.Error("the vault holds other values")
	}
}
