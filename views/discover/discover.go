// Package discover is the tab on which connectors are found and added.
package discover

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/dustin/go-humanize"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/discover"
	"patchbay/core/org"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/views/flows"
	"patchbay/views/nav"
)

// gcPercent holds from when a copy of the registry is in memory. By default the
// collector would let garbage grow to the size of that copy, or of two after a sync.
const gcPercent = 30

// Tab lists the verified entries and the local copy of the official registry.
type Tab struct {
	nav.Page
	org *org.Org

	offers   *discover.Offers
	list     ui.List[listed]
	category string
	inOrg    inOrg
	shown    details

	stopReading func()
	cancelSync  func() // nil unless a sync runs
	fetched     int
	trouble     error // of the last sync, or of reading the copy
}

// listed is an offer's position. It names its offers too, since a sync brings new ones.
type listed struct {
	offers *discover.Offers
	at     int
}

func (l listed) offer() discover.Offer { return l.offers.At(l.at) }

// inOrg holds the connectors that were made from each offer, and their newer versions.
type inOrg struct {
	copies map[string][]model.Connector
	newer  map[string]string
	unused map[string]bool // no role lists them
}

// New makes the tab.
func New(o *org.Org) *Tab {
	t := &Tab{org: o, stopReading: func() {}}
	t.list = ui.List[listed]{
		Noun: "connector", Row: t.row, Detail: t.detail,
		Find: func(query string) []int { return t.offers.Find(query, t.category) },
	}
	t.Body = &t.list
	return t
}

// Init shows the verified entries at once, and the copy when it has been read.
func (t *Tab) Init() {
	t.show(discover.Verified())
	t.readCopy()
}

func (t *Tab) readCopy() {
	t.stopReading() // or an older copy could arrive last
	t.stopReading = nav.Do(t, func(context.Context) (*discover.Offers, error) { return discover.Open(t.org.Home) }, func(offers *discover.Offers, err error) {
		t.trouble = err
		t.show(offers)
		if !offers.Synced().IsZero() {
			debug.SetGCPercent(gcPercent)
		}
		go offers.Prepare()
		t.Refresh()
	})
}

func (t *Tab) show(offers *discover.Offers) {
	items := make([]listed, offers.Len())
	for i := range items {
		items[i] = listed{offers, i}
	}
	t.offers, t.shown = offers, details{}
	t.list.SetItems(items)
}

// Refresh implements nav.Screen.
func (t *Tab) Refresh() {
	offers := t.offers
	nav.Load(t, func(context.Context) (inOrg, error) {
		snapshot, err := t.org.Load()
		if err != nil {
			return inOrg{}, err
		}
		found := inOrg{copies: map[string][]model.Connector{}, newer: offers.Newer(snapshot.Connectors), unused: map[string]bool{}}
		for _, connector := range snapshot.Connectors {
			origin := discover.Origin(connector)
			found.copies[origin] = append(found.copies[origin], connector)
			found.unused[connector.ID] = len(snapshot.RolesOf(connector.ID)) == 0
		}
		return found, nil
	}, func(found inOrg, _ error) { t.inOrg = found }) // Connectors reports an org that does not load
}

// outdated returns a connector made from this offer that has a newer version.
func (t *Tab) outdated(ref string) (model.Connector, bool) {
	copies := t.inOrg.copies[ref]
	if at := slices.IndexFunc(copies, func(c model.Connector) bool { return t.inOrg.newer[c.ID] != "" }); at >= 0 {
		return copies[at], true
	}
	return model.Connector{}, false
}

func (t *Tab) row(item listed) ui.Row {
	offer := item.offer()
	row := ui.Row{ID: offer.Ref, Title: offer.ID, Note: offer.Description, Mark: theme.Muted.Render(theme.Ring), Badge: theme.Muted.Render(offer.Standing())}
	if offer.Verified {
		row.Mark, row.Badge = theme.Info.Render(theme.Dot), theme.Muted.Render(offer.Category)
	}
	if _, outdated := t.outdated(offer.Ref); outdated {
		row.Badge = theme.Warn.Render(theme.Newer + " newer")
	} else if len(t.inOrg.copies[offer.Ref]) > 0 {
		row.Badge = theme.Done("added")
	}
	return row
}

// Status says how the copy of the registry stands.
func (t *Tab) Status(width int) string {
	switch {
	case t.cancelSync != nil:
		return "  " + theme.Spinner() + " Syncing the official registry" + theme.Muted.Render(theme.Separator+plain.Number(t.fetched)+" fetched")
	case t.trouble != nil:
		return ui.Problem(t.trouble, width)
	case t.offers.Synced().IsZero():
		return "  " + ui.Hint("s", "adds the servers of the official registry")
	}
	return "  " + theme.Muted.Render("Official registry, synced "+humanize.Time(t.offers.Synced()))
}

// Keys implements nav.Screen.
func (t *Tab) Keys() []ui.Key {
	entry, ways := t.selected()
	keys := []ui.Key{t.list.On("enter a", "add", t.add).As("add this connector")}
	if item, ok := t.list.Selected(); ok {
		if connector, outdated := t.outdated(item.offer().Ref); outdated {
			keys = append(keys, ui.Bind("u", "update", func() { t.update(connector) }).As("update it to the newer version"))
		}
	}
	if t.cancelSync != nil {
		keys = append(keys, ui.Bind("x", "stop the sync", t.stopSync))
	} else {
		keys = append(keys, ui.Bind("s", "sync", t.sync).As("sync the official registry").Global())
	}
	site := entry.Site
	if len(entry.Keys) > 0 {
		site = cmp.Or(site, entry.Keys[0].SignupURL)
	}
	return append(keys,
		ui.Bind("f", "category", t.pickCategory).As("choose a category"),
		ui.Bind("v", "another way", func() { t.shown.way = (t.shown.way + 1) % ways }).As("run it another way").Unless(ways < 2, "it can be run in one way only"),
		ui.Bind("o", "open page", func() { t.Browse(site) }).As("open its page in the browser").Unless(site == "", "it names no page"))
}

// add first points to a copy that only lacks a role, as those of a new org do.
func (t *Tab) add(item listed) {
	copies := t.inOrg.copies[item.offer().Ref]
	at := slices.IndexFunc(copies, func(c model.Connector) bool { return t.inOrg.unused[c.ID] })
	if at < 0 {
		t.addCopy(item)
		return
	}
	id := copies[at].ID
	t.Choose("You have "+id+" already", "No role lists it yet, so no agent gets it.",
		nav.Choice{Key: "g", Label: "Give it to roles", Do: func() { t.Push(flows.Roles(t.org, id)) }},
		nav.Choice{Key: "a", Label: "Add another", Do: func() { t.addCopy(item) }})
}

func (t *Tab) addCopy(item listed) {
	ref, way := item.offer().Ref, 0
	if t.shown.ref == ref {
		way = t.shown.way
	}
	nav.Wait(t, "Reading the entry", func(context.Context) (model.Entry, error) {
		ways, err := item.offers.Lookup(ref)
		if err != nil {
			return model.Entry{}, err
		}
		entry := ways[way%len(ways)]
		return entry, discover.CheckUsable(entry)
	}, func(entry model.Entry, err error) {
		if err != nil {
			t.Fail(err)
			return
		}
		flows.Add(t, t.org, entry, nil)
	})
}

func (t *Tab) update(held model.Connector) {
	offers := t.offers
	nav.Wait(t, "Reading the entry", func(context.Context) (org.AddRequest, error) {
		request, _, err := offers.Update(t.org, held.ID)
		return request, err
	}, func(request org.AddRequest, err error) {
		if err != nil {
			t.Fail(err)
			return
		}
		connector := request.Connector
		save := func(ctx context.Context) error {
			_, err := t.org.Add(ctx, request)
			return err
		}
		t.Push(&nav.Dialog{
			Page: nav.Page{Title: "Update " + connector.ID + "?"},
			Text: func(width int) string {
				return ui.Sections(ui.Wrap("Nobody has reviewed the new version. Its tools list and roles stay as they are.", width), serverSection(connector.Server, width))
			},
			Choices: []nav.Choice{
				{Key: "n", Label: "Cancel"},
				{Key: "y", Label: "Update", Do: func() { t.Run("Saving", save, func() { t.Toast("Updated " + connector.ID) }) }},
			},
		})
	})
}

func (t *Tab) pickCategory() {
	counts := map[string]int{"": t.offers.Len()}
	for i := range t.offers.Len() {
		counts[t.offers.At(i).Category]++
	}
	categories := slices.DeleteFunc(append([]string{""}, discover.Categories()...), func(name string) bool { return counts[name] == 0 })
	nav.Pick(t, "Category", categories, func(name string) ui.Row {
		return ui.Row{Title: cmp.Or(name, "All"), Badge: theme.Muted.Render(plain.Number(counts[name]))}
	}, func(name string) {
		t.category, t.list.Note = name, theme.Accent.Render(name)
		t.list.SetQuery(t.list.Query())
	})
}

func (t *Tab) sync() {
	t.fetched, t.trouble = 0, nil
	t.cancelSync = nav.Do(t, func(ctx context.Context) (model.Synced, error) {
		return discover.Sync(ctx, t.org.Home, func(fetched int) { t.Post(func() { t.fetched = fetched }) })
	}, func(synced model.Synced, err error) {
		if t.cancelSync = nil; err != nil {
			t.trouble = fmt.Errorf("not synced: %w", err)
			return
		}
		t.Toast("Synced: " + discover.Summary(synced))
		t.readCopy()
	})
}

func (t *Tab) stopSync() {
	t.cancelSync()
	t.cancelSync = nil
	t.Notice("Stopped. The next sync goes on from here")
}
