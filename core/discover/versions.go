package discover

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/core/org"
)

// Origin names the offer that a connector was made from, as Offer.Ref does, or is empty.
func Origin(connector model.Connector) string {
	if name, _, found := strings.Cut(connector.Source, "@"); found {
		return name
	}
	for _, entry := range builtins() {
		if entry.Server.URL != "" && entry.Server.URL == connector.Server.URL {
			return entry.ID
		}
		if at := slices.IndexFunc(entry.Server.Args, func(arg string) bool { return arg[0] != '-' }); at >= 0 {
			if slices.ContainsFunc(connector.Server.Args, func(arg string) bool { return unpinned(arg) == unpinned(entry.Server.Args[at]) }) {
				return entry.ID
			}
		}
	}
	return ""
}

// unpinned drops the version, tag or digest from the name of a package.
func unpinned(pinned string) string {
	base := strings.LastIndex(pinned, "/") + 1
	if at := strings.IndexAny(pinned[base:], ":@"); at >= 0 {
		return pinned[:base+at]
	}
	return pinned
}

// Newer maps the id of each connector that has a newer version in the local copy to that version.
// It reads nothing unless a connector came from the registry.
func Newer(dirs home.Dirs, connectors []model.Connector) map[string]string {
	if !slices.ContainsFunc(connectors, func(c model.Connector) bool { return c.Source != "" }) {
		return nil
	}
	// With no readable copy there is nothing to tell, and Discover reports the cause.
	offers, _ := Open(dirs)
	return offers.Newer(connectors)
}

// Newer is the package's Newer for offers that are already open.
func (o *Offers) Newer(connectors []model.Connector) map[string]string {
	newer := map[string]string{}
	for _, connector := range connectors {
		name, version, _ := strings.Cut(connector.Source, "@")
		if row, found := o.copied.Find(name); found && isNewer(row.Version, version) {
			newer[connector.ID] = row.Version
		}
	}
	return newer
}

// isNewer orders semantic versions. Of any others, the registry's latest is the newer.
func isNewer(latest, held string) bool {
	a, b := "v"+strings.TrimPrefix(latest, "v"), "v"+strings.TrimPrefix(held, "v")
	if semver.IsValid(a) && semver.IsValid(b) {
		return semver.Compare(a, b) > 0
	}
	return latest != held
}

// Update is the request that moves one of an org's connectors to the registry's newer version, with that version's entry.
func (o *Offers) Update(in *org.Org, id string) (request org.AddRequest, entry model.Entry, err error) {
	held, heldBack, err := in.Approved(id)
	if err != nil {
		return request, entry, err
	}
	if heldBack != "" {
		// The update would be written over it.
		return request, entry, model.Errorf(model.Untrusted, "a change to %s waits for trust", id).WithFix("review it with `patchbay trust` first")
	}
	request = org.AddRequest{Replace: true, KeepTools: true}
	request.Connector, entry, err = o.updated(held)
	return request, entry, err
}

// updated moves a connector to the registry's newer version, and returns that version's entry too.
// Only the package's version changes: answers, keys and edits by hand stay.
func (o *Offers) updated(connector model.Connector) (model.Connector, model.Entry, error) {
	name := Origin(connector)
	if o.Newer([]model.Connector{connector})[connector.ID] == "" {
		return connector, model.Entry{}, model.Errorf(model.NotFound, "the local copy of the registry has no newer version of %s", connector.ID).
			WithFix("`patchbay registry sync` brings the copy up to date")
	}
	ways, err := o.Lookup(name)
	if err != nil {
		return connector, model.Entry{}, err
	}
	if err := CheckUsable(ways[0]); err != nil {
		return connector, model.Entry{}, fmt.Errorf("the newer version of %w", err)
	}
	server := connector.Server
	for _, way := range ways {
		at := slices.IndexFunc(server.Args, func(arg string) bool { return way.Package != "" && unpinned(arg) == unpinned(way.Package) })
		sameRemote := server.URL != "" && server.URL == way.Server.URL
		if way.Unusable != "" || !sameRemote && (at < 0 || server.Command != way.Server.Command) || asksMore(way.Server, server) {
			continue
		}
		if connector.Source = way.Source; !sameRemote {
			connector.Server.Args = slices.Replace(slices.Clone(server.Args), at, at+1, way.Package)
		}
		return connector, way, nil
	}
	return connector, model.Entry{}, model.Errorf(model.Conflict, "%s is set up differently from the version that %s has", ways[0].Source, connector.ID).
		WithFix("add it anew: patchbay registry add %s --as %s --replace", name, connector.ID)
}

// asksMore reports whether a version needs an argument, a variable or a header that the held one does not set.
func asksMore(version, held model.Server) bool {
	isNewFlag := func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return strings.HasPrefix(flag, "-") && !slices.ContainsFunc(held.Args, func(has string) bool { return has == flag || strings.HasPrefix(has, flag+"=") })
	}
	if len(version.Args) > len(held.Args) || slices.ContainsFunc(version.Args, isNewFlag) {
		return true
	}
	needed := slices.Collect(maps.Keys(version.Env))
	if version.Transport == model.Stdio {
		needed = append(needed, version.EnvKeys...)
	}
	for name := range version.Headers {
		if held.Headers[name] == "" {
			return true
		}
	}
	return slices.ContainsFunc(needed, func(name string) bool { return held.Env[name] == "" && !slices.Contains(held.EnvKeys, name) })
}
