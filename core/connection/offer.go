package connection

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/core/workspace"
	"patchbay/store/grants"
)

// lookTimeout keeps a slow server from holding up a choice that works without it.
const lookTimeout = 10 * time.Second

// Offer is what a new key in a workspace can be given.
type Offer struct {
	Workspace model.Workspace
	Role      string // in the local workspace
	// Setup are Masheev's six setup writes, and More every other write that is known.
	Setup, More []model.Operation
	// Reads go with any write. OtherReads are Masheev's further queries that are known.
	Reads, OtherReads []model.Operation
	// Warnings say why something is missing here, or why issuing is likely to fail.
	Warnings []string

	existing []model.Connection // in the local workspace, where names are unique
}

// CheckFree refuses a name that is taken, before the person has gone through the rest.
func (o Offer) CheckFree(name string) error {
	return grants.CheckFree(o.existing, strings.TrimSpace(name), time.Now())
}

// Offer says what can be granted. For the local workspace it starts the role's connectors that were never listed.
func (c *Connections) Offer(ctx context.Context, w model.Workspace, role string) (Offer, error) {
	if w.Local() {
		return c.localOffer(ctx, w, cmp.Or(role, model.DefaultRole))
	}
	if role != "" {
		return Offer{}, errRoleIn(w)
	}
	if w.SignedOut {
		return Offer{}, model.Errorf(model.NeedsLogin, "only a person who is signed in can issue a key for %s", w.Slug).
			WithFix("sign in with `patchbay workspace login`, or make the key in the dashboard and use `patchbay connections import`")
	}
	return Offer{Workspace: w, Setup: setupWrites(), Reads: setupReads(), Warnings: Obstacles(w)}, nil
}

// Obstacles say why Masheev is likely to refuse a key. They stop nothing, since the server has the last word.
func Obstacles(w model.Workspace) []string {
	var obstacles []string
	if len(w.Membership) > 0 && !slices.Contains(w.Membership, "owner") && !slices.Contains(w.Membership, "admin") {
		obstacles = append(obstacles, "Only an owner or an admin of "+w.Slug+" can issue keys, and you are neither.")
	}
	if w.Demo {
		obstacles = append(obstacles, w.Slug+" looks like a demo workspace, for which Masheev issues no keys.")
	}
	return obstacles
}

// Widen adds the operations that show in the catalogs of the credentials that patchbay holds for a Masheev
// workspace. Masheev gives a terminal no full list, and no key is ever issued just to look.
func (c *Connections) Widen(ctx context.Context, offer Offer) Offer {
	notes, err := c.notes()
	if err != nil || offer.Workspace.Local() {
		return offer
	}
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	seen := map[string]bool{}
	for _, operation := range slices.Concat(offer.Setup, offer.Reads) {
		seen[operation.ID] = true
	}
	for _, known := range notes.Known {
		if !known.Held() || known.Expired(time.Now()) || !workspace.Shows(notes, offer.Workspace, known) {
			continue
		}
		remote := c.openHeld(known, offer.Workspace)
		// A credential that fails adds nothing, and the list is said to be partial in any case.
		catalog, _ := remote.Catalog(ctx)
		remote.Close()
		for _, operation := range catalog.Operations {
			switch {
			case seen[operation.ID]:
			case operation.Read():
				offer.OtherReads = append(offer.OtherReads, operation)
			default:
				offer.More = append(offer.More, operation)
			}
			seen[operation.ID] = true
		}
	}
	slices.SortFunc(offer.More, func(a, b model.Operation) int { return strings.Compare(a.ID, b.ID) })
	return offer
}

// SetupCaveat is what the success of one of Masheev's setup writes does not prove. It is empty for any other operation.
func SetupCaveat(id string) string {
	if !slices.Contains(IDs(setupWrites()), id) {
		return ""
	}
	return "A created resource, a ticked checklist or a simulated test does not prove that the workspace is ready. " +
		"If setup is blocked, onboarding.agentGuide lists the steps that need a person."
}

func setupWrites() []model.Operation {
	return operations(model.Mutation,
		"onboarding.setBusiness", "Saves business details that a person gave",
		"onboarding.update", "Changes the saved onboarding checklist",
		"knowledge.create", "Adds a knowledge source, processed later",
		"aiAgents.create", "Creates an AI agent",
		"inboxes.create", "Creates an inbox; can connect any channel",
		"aiAgents.runTests", "Runs simulated tests, on no live channel",
	)
}

func setupReads() []model.Operation {
	return operations(model.Query,
		"onboarding.agentGuide", "", "onboarding.getState", "", "onboarding.getStatus", "",
		"knowledge.list", "", "knowledge.get", "", "aiAgents.list", "", "aiAgents.get", "", "inboxes.list", "", "inboxes.get", "",
	)
}

func operations(kind string, idsAndEffects ...string) []model.Operation {
	var all []model.Operation
	for pair := range slices.Chunk(idsAndEffects, 2) {
		all = append(all, model.Operation{ID: pair[0], Description: pair[1], Type: kind})
	}
	return all
}

// IDs lists the ids of operations.
func IDs(operations []model.Operation) []string {
	ids := make([]string, len(operations))
	for i, operation := range operations {
		ids[i] = operation.ID
	}
	return ids
}
