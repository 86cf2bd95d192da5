package discover

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/search"
	"patchbay/client/registry"
	"patchbay/store/mirror"
)

// commonNamespace starts most names in the registry. Searched, it would make each a match for "github".
const commonNamespace = "io.github."

// Offers is everything that can be added: the built-in entries, then the local copy of the registry.
// It never goes online.
type Offers struct {
	store  mirror.Store
	copied *mirror.Index
	index  func() *search.Index
}

// Offer is what a list shows of an entry.
type Offer struct {
	Ref         string // names it for Lookup: a built-in id, or a name in the registry
	ID          string
	Vendor      string
	Category    string
	Description string
	Verified    bool
	Mark        string // Unusable, Deprecated or empty
}

// Standing says in a word or two how far an offer can be relied on.
func (o Offer) Standing() string {
	if o.Verified {
		return "verified"
	}
	return cmp.Or(o.Mark, "not reviewed")
}

// Verified returns the built-in offers alone, without any I/O.
func Verified() *Offers {
	o := &Offers{copied: &mirror.Index{}}
	o.index = sync.OnceValue(func() *search.Index {
		return search.New(o.Len(), func(i int) (name, text string) {
			if row := o.row(i); row != nil {
				return row.ID, strings.TrimPrefix(row.Text, commonNamespace)
			}
			entry := builtins()[i]
			return entry.ID, strings.Join(append([]string{entry.Name, entry.Vendor, entry.Category, entry.Description}, entry.Tags...), " ")
		})
	})
	return o
}

// Open reads the local copy's index. Beside an error it still returns the built-in offers.
func Open(dirs home.Dirs) (*Offers, error) {
	o := Verified()
	_, store, err := openRegistry(dirs)
	if err != nil {
		return o, err
	}
	copied, err := store.Read()
	if err == nil {
		o.store, o.copied = store, copied
	}
	return o, err
}

// Len counts the offers.
func (o *Offers) Len() int { return len(builtins()) + len(o.copied.Rows) }

// Synced is when the copy was made, or zero with none.
func (o *Offers) Synced() time.Time { return o.copied.Synced }

// row is nil for a built-in offer.
func (o *Offers) row(i int) *mirror.Row {
	if i -= len(builtins()); i >= 0 {
		return &o.copied.Rows[i]
	}
	return nil
}

// At returns the offer at a position.
func (o *Offers) At(i int) Offer {
	if row := o.row(i); row != nil {
		namespace, _, _ := strings.Cut(row.Name, "/")
		return Offer{Ref: row.Name, ID: row.ID, Vendor: namespace, Category: row.Category, Description: row.Description, Mark: row.Mark}
	}
	entry := &builtins()[i]
	return Offer{Ref: entry.ID, ID: entry.ID, Vendor: entry.Vendor, Category: entry.Category, Description: entry.Description, Verified: true}
}

// Prepare does the work that the first search would otherwise wait for.
func (o *Offers) Prepare() { o.index() }

// Find returns the positions of the offers that match, in one category or, with none named, in all.
// The verified come first and the unusable last, each group best first.
func (o *Offers) Find(query, category string) []int {
	var found []int
	if query = strings.ReplaceAll(strings.ToLower(query), commonNamespace, ""); strings.TrimSpace(query) != "" {
		found = o.index().Find(query)
	} else {
		found = make([]int, o.Len())
		for i := range found {
			found[i] = i
		}
	}
	if category != "" {
		found = slices.DeleteFunc(found, func(i int) bool { return o.At(i).Category != category })
	}
	var verified, unusable []int
	others, firstCopied := found[:0], len(builtins())
	for _, i := range found {
		switch {
		case i < firstCopied:
			verified = append(verified, i)
		case o.copied.Rows[i-firstCopied].Mark == Unusable:
			unusable = append(unusable, i)
		default:
			others = append(others, i)
		}
	}
	return append(slices.Insert(others, 0, verified...), unusable...)
}

// Lookup returns an entry for each way to run an offer, the best first. ref is a built-in id,
// a name in the registry, or the id of exactly one of its servers.
func (o *Offers) Lookup(ref string) ([]model.Entry, error) {
	if entry, found := Builtin(strings.ToLower(ref)); found {
		return []model.Entry{entry}, nil
	}
	name, err := o.nameOf(ref)
	if err != nil {
		return nil, err
	}
	details, err := o.store.Details(o.copied, name)
	if err != nil {
		return nil, err
	}
	var release registry.Release
	if err := json.Unmarshal(details, &release); err != nil {
		return nil, err
	}
	return entriesOf(release), nil
}

// Entries returns the best entry of the offer at each position.
func (o *Offers) Entries(positions []int) ([]model.Entry, error) {
	entries := make([]model.Entry, len(positions))
	for i, at := range positions {
		ways, err := o.Lookup(o.At(at).Ref)
		if err != nil {
			return nil, err
		}
		entries[i] = ways[0]
	}
	return entries, nil
}

func (o *Offers) nameOf(ref string) (string, error) {
	if _, found := o.copied.Find(ref); found {
		return ref, nil
	}
	var names []string
	for _, row := range o.copied.Rows {
		if strings.EqualFold(row.ID, ref) || strings.EqualFold(row.Name, ref) {
			names = append(names, row.Name)
		}
	}
	if len(names) == 1 {
		return names[0], nil
	}
	if len(names) > 1 {
		return "", model.Errorf(model.BadRequest, "%d servers in the registry are called %s", len(names), ref).
			WithFix("give the whole name, such as %s", strings.Join(names[:min(len(names), 3)], " or "))
	}
	missing := model.Errorf(model.NotFound, "the registry has no %q", ref)
	if near := o.Find(ref, ""); len(near) > 0 {
		return "", missing.WithFix("did you mean %s? `patchbay registry list QUERY` searches", o.At(near[0]).Ref)
	}
	return "", missing.WithFix("`patchbay registry list QUERY` searches, and `patchbay registry sync` fetches the official registry")
}
