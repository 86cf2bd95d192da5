package connection

import (
	"context"
	"slices"
	"time"

	"patchbay/base/model"
	"patchbay/client/masheev"
	"patchbay/core/workspace"
	"patchbay/store/grants"
)

const day = 24 * time.Hour

// Issued is a new key with what it opens. Nothing keeps the key unless Save is called.
type Issued struct {
	model.IssuedKey
	Workspace  model.Workspace
	Connection model.Connection
	API        string // empty in the local workspace

	replaces model.Connection
}

func (i *Issued) known() grants.Known {
	known := grants.Known{Connection: i.Connection, API: i.API, Slug: i.Workspace.Slug}
	if i.Workspace.Local() { // its grant has them
		known.Reads, known.Writes = nil, nil
	}
	return known
}

// LostError is an issuance whose answer never came, with the keys that it left behind.
type LostError struct {
	Orphans []model.Connection
	cause   *model.Error
}

func (e *LostError) Error() string { return e.cause.Error() }
func (e *LostError) Unwrap() error { return e.cause }

// Issue makes the key that a person reviewed and consented to. Only the app and the command
// line may call it: nothing that an agent can reach does. It is never repeated: see LostError.
func (c *Connections) Issue(ctx context.Context, review Review, consent bool) (*Issued, error) {
	if !consent {
		return nil, model.Errorf(model.BadRequest, "no key is issued without your consent")
	}
	issued := &Issued{Workspace: review.Workspace, Connection: review.Connection, replaces: review.replaces}
	issued.Connection.CreatedAt = time.Now().UTC().Truncate(time.Millisecond)
	issued.Connection.ExpiresAt = issued.Connection.CreatedAt.Add(time.Duration(review.Days) * day)
	if !review.Workspace.Local() {
		if err := c.issueOnMasheev(ctx, review, issued); err != nil {
			return nil, err
		}
		return issued, nil
	}
	key, grant, err := c.grants.Issue(ctx, c.folder(), issued.Connection)
	if err != nil {
		return nil, err
	}
	issued.IssuedKey, issued.Connection = model.IssuedKey{Key: key, ID: grant.ID, ExpiresAt: grant.ExpiresAt}, grant.Connection
	return issued, nil
}

func (c *Connections) issueOnMasheev(ctx context.Context, review Review, issued *Issued) error {
	overview, err := c.Workspaces.Remembered()
	if err != nil {
		return err
	}
	grant := &issued.Connection
	err = c.Workspaces.WithSession(ctx, func(session *masheev.Session) error {
		// Knowing the keys beforehand tells an orphan from an older key of the same name, whatever the clocks say.
		before, _, err := session.Keys(ctx)
		if err != nil {
			return err
		}
		issued.IssuedKey, err = session.Issue(ctx, masheev.Issuance{
			Workspace: grant.Workspace, Name: grant.Name, Mode: grant.Mode, Procedures: slices.Concat(grant.Writes, grant.Reads),
			ExpiresIn: review.Days * int(day/time.Second), Consent: true,
		})
		if model.Is(err, model.AnswerLost) {
			return findOrphans(ctx, session, review, before, err)
		}
		if err != nil {
			return explainRefusal(err, review, overview.KeyPage(review.Workspace))
		}
		if err := checkTypedReads(ctx, workspace.WithKey(overview.API, issued.Key), review.typedReads); err != nil {
			return withdraw(ctx, session, review, issued.ID, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if issued.ExpiresAt.IsZero() {
		issued.ExpiresAt = grant.ExpiresAt
	}
	issued.API, grant.ID, grant.ExpiresAt = overview.API, issued.ID, issued.ExpiresAt
	// The note only adds detail to lists. The key exists now, and must reach the person.
	_ = c.remember(context.WithoutCancel(ctx), issued.known())
	return nil
}

// checkTypedReads refuses a key that can write through what was reviewed as a read.
// Masheev takes one list for both, so only the key's own catalog can tell.
func checkTypedReads(ctx context.Context, key workspace.Operations, reads []string) error {
	if len(reads) == 0 {
		return nil
	}
	catalog, err := key.Catalog(ctx)
	if err != nil {
		return model.Errorf(model.AsError(err).Code, "the added reads could not be checked: %s", err).WithFix("try again")
	}
	for _, operation := range catalog.Operations {
		if !operation.Read() && slices.Contains(reads, operation.ID) {
			return model.Errorf(model.BadRequest, "%s is a write, not a read", operation.ID).WithFix("leave it out, or add it as a write")
		}
	}
	return nil
}

// withdraw revokes a key that nobody has seen yet.
func withdraw(ctx context.Context, session *masheev.Session, review Review, id string, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
	defer cancel()
	why := model.AsError(cause)
	if err := session.DeleteKey(ctx, id); err != nil {
		why.Message += "; nobody has the new key, but it is still listed"
		return why.WithFix("revoke it: patchbay connections revoke %s --workspace %s", id, review.Workspace.Slug)
	}
	why.Message += ", so the new key was revoked unseen"
	return why
}

func findOrphans(ctx context.Context, session *masheev.Session, review Review, before []masheev.Key, cause error) error {
	// An issuance that the person cancelled midway can leave a key too.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
	defer cancel()
	name, slug := review.Connection.Name, review.Workspace.Slug
	lost := &LostError{cause: model.AsError(cause)}
	after, _, err := session.Keys(ctx)
	for _, key := range after {
		isNew := !slices.ContainsFunc(before, func(old masheev.Key) bool { return old.ID == key.ID })
		if isNew && key.Name == name && (key.Workspace == "" || key.Workspace == review.Workspace.ID) {
			lost.Orphans = append(lost.Orphans, key.Connection)
		}
	}
	switch {
	case len(lost.Orphans) > 0:
		lost.cause.Message = "Masheev created the key " + name + ", but its answer was lost, and the key with it"
		lost.cause.Fix = "revoke it before you replace it: patchbay connections revoke " + lost.Orphans[0].ID + " --workspace " + slug
	case err == nil:
		lost.cause.Fix = "no new key shows yet; refresh the list before you try again: patchbay connections list --workspace " + slug
	default:
		lost.cause.Fix = "the keys cannot be listed either; before you try again, revoke any new key named " + name +
			": patchbay connections list --workspace " + slug
	}
	return lost
}

func explainRefusal(err error, review Review, keyPage string) error {
	switch refusal := model.AsError(err); {
	case refusal.Code == model.BadRequest && len(review.Further) > 0:
		return refusal.WithFix("check the ids; Masheev may keep writes beyond its six setup writes to OAuth consent, which lists them all: patchbay connections link")
	case refusal.Code == model.BadRequest && len(review.typedReads) > 0:
		return refusal.WithFix("check the ids of the reads that you added")
	case refusal.Code == model.BadRequest, refusal.Code == model.Forbidden:
		return refusal.WithFix("issuing takes your own verified account, owner or admin membership, a workspace that is not a demo, and a trusted origin "+
			"(workspace login --dashboard); or make the key at %s and use `patchbay connections import`", keyPage)
	case refusal.Code == model.NotFound:
		return refusal.WithFix(masheev.FixNoAgentAPI)
	}
	return err
}
