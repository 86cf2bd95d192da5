package discover

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/web"
	"patchbay/client/registry"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	serverName  = pattern(`^[A-Za-z0-9][A-Za-z0-9.-]{0,199}/[A-Za-z0-9._-]{1,200}$`)
	notIDLetter = pattern(`[^a-z0-9]+`)
)

// entriesOf gives an entry for each way to run a release, the usable ones first. There is always one.
// A remote comes before a package, since it runs nothing on the user's machine.
func entriesOf(release registry.Release) []model.Entry {
	server := release.Server
	namespace, short, _ := strings.Cut(server.Name, "/")
	id := connectorID(namespace, short)
	description := cmp.Or(plain.Brief(server.Description, 200), id+" (MCP server)")
	common := model.Entry{
		ID:          id,
		Name:        cmp.Or(plain.Brief(server.Title, 100), id),
		Vendor:      namespace,
		Category:    categoryOf(id, description),
		Description: description,
		Keys:        []model.EntryKey{},
		Source:      server.Name + "@" + plain.Brief(server.Version, 255),
	}
	for _, site := range []string{server.WebsiteURL, server.Repository.URL} {
		if address, err := web.Parse(site); err == nil {
			common.Site = plain.Brief(address.String(), 500)
		}
	}
	if release.Status == registry.Deprecated {
		common.Note = strings.TrimSpace("Its publisher has deprecated it. " + plain.Brief(release.StatusMessage, 500))
	}
	if release.Fault != "" || len(server.Remotes)+len(server.Packages) == 0 {
		common.Unusable = cmp.Or(release.Fault, "it lists neither a package nor a remote address")
		return []model.Entry{withExample(common)}
	}

	var usable, unusable []model.Entry
	add := func(via string, fill func(*draft) error) {
		d := &draft{Entry: common}
		err := fill(d)
		if err = cmp.Or(err, d.check()); err != nil {
			d.Entry = common
			d.Via, d.Unusable = via, plain.Brief(err.Error(), 300)
			unusable = append(unusable, withExample(d.Entry))
			return
		}
		if d.Via = via; d.hasKeyInArgs() {
			d.Note = strings.TrimSpace(d.Note + " It takes a key as an argument, which other programs on this machine can see.")
		}
		usable = append(usable, withExample(d.Entry))
	}
	for _, legacy := range []bool{false, true} {
		for _, remote := range server.Remotes {
			if (remote.Type == "sse") == legacy {
				add("remote", func(d *draft) error { return d.remote(remote) })
			}
		}
	}
	for _, pkg := range server.Packages {
		add(plain.Brief(pkg.RegistryType, 20), func(d *draft) error { return d.pkg(pkg) })
	}
	return append(usable, unusable...)
}

func (d *draft) hasKeyInArgs() bool {
	return slices.ContainsFunc(d.Slots, func(slot model.Slot) bool { return slot.Place == model.InArgs && holdsKey(slot) })
}

// connectorID makes an id of a server's short name. The publisher's name goes in front of one
// that says nothing, is reserved, or would pass for a verified entry.
func connectorID(namespace, short string) string {
	clean := func(text string) string {
		return strings.Trim(notIDLetter().ReplaceAllString(strings.ToLower(text), "-"), "-")
	}
	id := clean(short[:min(len(short), 60)])
	_, builtin := Builtin(id)
	if builtin || slices.Contains([]string{"", "mcp", "server", "mcp-server", "api", "remote", "notes", "patchbay", "shibaox", "graphify"}, id) {
		return clean(cmp.Or(clean(namespace[strings.LastIndex(namespace, ".")+1:]), "registry") + "-" + cmp.Or(id, "mcp"))
	}
	return id
}

func (d *draft) remote(remote registry.Transport) error {
	if remote.Type != "streamable-http" && remote.Type != "sse" {
		return fmt.Errorf("patchbay does not know its transport %q", remote.Type)
	}
	d.Server.Transport = model.HTTP
	address := d.pieces(model.InURL, "url", registry.Input{Value: remote.URL, Variables: remote.Variables, IsRequired: true})
	before := ""
	for _, piece := range address {
		if before += piece.Text; piece.Key != "" && strings.Count(before, "/") < 3 && !strings.Contains(before, "?") {
			return errors.New("it wants a secret in its host name, which would be looked up in clear")
		}
	}
	if remote.URL == "" || address[0].Field == "" && !strings.HasPrefix(remote.URL, "https://") && !strings.HasPrefix(remote.URL, "http://") {
		return errors.New("its address is not an http:// or https:// URL")
	}
	d.Slots = append(d.Slots, model.Slot{Place: model.InURL, Value: address})
	if err := d.variables(model.InHeader, remote.Headers); err != nil {
		return err
	}
	if len(d.Keys) > 0 && strings.HasPrefix(remote.URL, "http://") && web.RequireSecure(remote.URL) != nil {
		return errors.New("it would get a key over an address that is not encrypted")
	}
	return nil
}
