package agents

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/core/keys"
	"patchbay/core/org"
	"patchbay/store/clients"
)

// originTag starts the tag that says which client a connector came from, so that a later import knows its own.
const originTag = "from-"

// matcher gives each server its connector: one that the catalog has, one of this import, or a new one.
type matcher struct {
	*Plan
	catalog *org.Snapshot
	known   map[string][]*model.Connector // the catalog, by essence
	made    map[string]*model.Connector   // this import's, by essence and tools
	claimed map[string]bool               // ids in lower case
	timed   map[*model.Connector]bool     // its time-out was stated
}

func (p *Plan) match(ctx context.Context) (err error) {
	m := matcher{
		Plan: p, catalog: p.snapshot.OnDisk(), known: map[string][]*model.Connector{},
		made: map[string]*model.Connector{}, claimed: map[string]bool{}, timed: map[*model.Connector]bool{},
	}
	if p.keys, err = newKeyPlan(ctx, p.org.Keys, m.catalog.Connectors, p.items); err != nil {
		return err
	}
	ledger, err := clients.ReadLedger(p.org.Home.State)
	if err != nil {
		return err
	}
	p.keys.imported = ledger.Keys
	for i, c := range m.catalog.Connectors {
		essence := m.essenceOf(c)
		m.known[essence] = append(m.known[essence], &m.catalog.Connectors[i])
	}
	// What is unchanged keeps its id before anything else can take it.
	for _, step := range []func(*item){m.check, m.findUnchanged, m.place} {
		for _, it := range p.items {
			if it.outcome == "" {
				step(it)
			}
		}
	}
	for _, it := range p.items {
		if it.outcome != model.ImportLeft && it.outcome != model.ImportDiffers {
			m.finish(it)
		}
	}
	return nil
}

// finish keeps the secrets that a server's connector has no use for, and says where the two differ.
func (m matcher) finish(it *item) {
	for _, secret := range spareSecrets(it.connector.ID, it.Server) {
		it.keys = union(it.keys, []string{m.keys.name(it.connector.ID, secret)})
	}
	if m.request.Move && len(m.keys.savedOf(it.connector.Server)) > 0 && m.needsTyping() {
		it.stay(needsPassphraseFile)
	}
	if limit := it.connector.Server.Timeout(); limit < it.Server.Server.Timeout() {
		it.Notes = append(it.Notes, "it gets the time-out of "+it.connector.ID+", "+plain.Duration(limit))
	}
	for _, role := range m.catalog.Roles {
		if it.outcome == model.ImportReplaced && slices.Contains(role.MCP, it.connector.ID) {
			it.Notes = append(it.Notes, "the role "+role.ID+" gets the new version too")
		}
	}
}

func (it *item) asConnector(id string) model.Connector {
	description := plain.Cut(plain.Line(it.Name), longestName) + ", imported from " + it.place.Client.Name
	return model.Connector{ID: id, Description: description, Tags: []string{originTag + label(it.place)}, Server: it.Server.Server}
}

const longestName = 60

func (m matcher) essenceOf(c model.Connector) string { return string(model.JSON(m.keys.essence(c))) }

// check leaves what the catalog or the vault would refuse.
func (m matcher) check(it *item) {
	lifted, secrets := liftSecrets(it.asConnector(connectorID(it.Name)), nil)
	err := org.Check(lifted)
	for _, secret := range append(secrets, spareSecrets("", it.Server)...) {
		err = cmp.Or(err, keys.Check("KEY", secret.Value))
	}
	switch overridden, borrowed := m.keys.overridden(it.Server.Server), m.keys.borrowed(it.Server.Server); {
	case err != nil:
		it.leave(oneLine(err))
	case lifted.Server.KeysInArgs && it.LiteralInArgs != "":
		it.leave("its arguments hold both a key and the text ${" + it.LiteralInArgs + "}")
	case overridden != "":
		it.stay("the vault's " + overridden + " differs from the one in your environment, and would replace it")
	case borrowed != "":
		it.leave(borrowed + " is not set here, and the key of that name holds another entry's secret; set the variable, and import again")
	}
}

// signsIn reports whether a server may use OAuth. Two of those that look the same can be two accounts.
func signsIn(s model.Server) bool {
	if s.Transport == model.Stdio {
		return slices.ContainsFunc(s.Args, func(arg string) bool { return strings.HasPrefix(arg, "mcp-remote") })
	}
	return len(s.Keys())+len(secretsOf(s)) == 0
}

// id returns the nth choice of id for a server, from 0.
func (it *item) id(n int) string {
	switch base := connectorID(it.Name); n {
	case 0:
		return base
	case 1:
		return base + "-" + label(it.place)
	default:
		return fmt.Sprintf("%s-%s-%d", base, label(it.place), n)
	}
}

func (it *item) made(c *model.Connector) bool {
	return slices.Contains(c.Tags, originTag+label(it.place))
}

func (m matcher) findUnchanged(it *item) {
	wanted := it.Server.Server
	for _, c := range m.known[m.essenceOf(it.asConnector(""))] {
		named := c.ID == it.id(0) || c.ID == it.id(1)
		allows := wanted.Tools.Matcher()
		// Tools that the user has since taken from an imported connector stay taken.
		narrowed := named && it.made(c) && !c.Server.Tools.All() &&
			!slices.ContainsFunc(c.Server.Tools, func(tool string) bool { return tool != model.NoTools && !allows(tool) })
		sameTools := narrowed || slices.Equal(union(c.Server.Tools), union(wanted.Tools))
		inTime := !it.OwnTimeout || c.Server.Timeout() >= wanted.Timeout()
		if sameTools && inTime && (named || it.connector == nil && !signsIn(wanted)) {
			it.outcome, it.connector = model.ImportUnchanged, c
		}
	}
	if it.connector != nil {
		m.claimed[strings.ToLower(it.connector.ID)] = true
		it.keys = m.keys.savedOf(it.connector.Server)
	}
}

func (m matcher) place(it *item) {
	wanted := it.Server.Server
	sameness := m.essenceOf(it.asConnector("")) + string(model.JSON(union(wanted.Tools)))
	if signsIn(wanted) {
		sameness += it.Name
	}
	if c := m.made[sameness]; c != nil {
		// A time-out that somebody chose counts for more than a client's usual one.
		if it.OwnTimeout == m.timed[c] {
			c.Server.TimeoutMS = max(c.Server.TimeoutMS, wanted.TimeoutMS)
		} else if it.OwnTimeout {
			c.Server.TimeoutMS, m.timed[c] = wanted.TimeoutMS, true
		}
		c.Tags = union(c.Tags, it.asConnector("").Tags)
		it.outcome, it.connector = model.ImportMerged, c
		it.keys = m.keys.savedOf(c.Server)
		return
	}
	id, old := m.pickID(it)
	m.claimed[strings.ToLower(id)] = true
	c := it.asConnector(id)
	if old != nil && wanted.Tools.All() {
		c.Server.Tools = old.Server.Tools
	}
	switch {
	case old == nil:
		it.outcome = model.ImportAdded
	case m.request.Replace:
		it.outcome, c.Description, c.Tags = model.ImportReplaced, old.Description, union(old.Tags, c.Tags)
	default:
		it.outcome, it.connector = model.ImportDiffers, old
		it.stays = m.difference(*old, c) + " (--replace takes the client's version)"
		return
	}
	c, _ = liftSecrets(c, func(secret org.Secret) string {
		name := m.keys.name(id, secret)
		it.keys = union(it.keys, []string{name})
		return name
	})
	it.connector, m.made[sameness], m.timed[&c] = &c, &c, it.OwnTimeout
	m.writes = append(m.writes, &c)
}

// pickID returns a free id, or that of the connector which this server is a new version of.
func (m matcher) pickID(it *item) (string, *model.Connector) {
	for n := 0; ; n++ {
		id := it.id(n)
		old, err := m.catalog.Connector(id)
		imported := slices.ContainsFunc(old.Tags, func(tag string) bool { return strings.HasPrefix(tag, originTag) })
		switch {
		case m.claimed[strings.ToLower(id)]:
		case err == nil && (it.made(&old) || m.request.Replace && !imported):
			return id, &old
		case err != nil && !m.catalog.Taken(id):
			return id, nil
		}
	}
}

// difference names what differs, with the values that can be no secret.
func (m matcher) difference(old, now model.Connector) string {
	was, is := m.keys.essence(old), m.keys.essence(now)
	shownOld, _ := liftSecrets(old, nil)
	shownNow, _ := liftSecrets(now, nil)
	var parts []string
	change := func(differs bool, what, from, to string) {
		if differs && from == to {
			parts = append(parts, "a secret in its "+what)
		} else if differs {
			parts = append(parts, fmt.Sprintf("%s: %s → %s", what, from, to))
		}
	}
	tools := func(c model.Connector) string { return cmp.Or(strings.Join(union(c.Server.Tools), ", "), "all") }
	change(was.Target() != is.Target(), map[model.Transport]string{model.Stdio: "command", model.HTTP: "url"}[is.Transport],
		shownOld.Server.Target(), shownNow.Server.Target())
	change(tools(old) != tools(now), "tools", tools(old), tools(now))
	change(old.Server.Timeout() < now.Server.Timeout(), "time-out", old.Server.Timeout().String(), now.Server.Timeout().String())
	for _, pair := range [][2]map[string]string{{was.Env, is.Env}, {was.Headers, is.Headers}} {
		for _, name := range union(slices.Collect(maps.Keys(pair[0])), slices.Collect(maps.Keys(pair[1]))) {
			if pair[0][name] != pair[1][name] {
				parts = append(parts, "the value of "+name)
			}
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "its arguments")
}
