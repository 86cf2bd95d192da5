package connection

import (
	"context"
	"slices"

	"patchbay/base/model"
	"patchbay/client/masheev"
	"patchbay/store/grants"
)

// Revoke ends a connection and removes patchbay's own copy of its credential.
// It returns what the person still has to know or do, a sentence each.
func (c *Connections) Revoke(ctx context.Context, w model.Workspace, connection model.Connection) ([]string, error) {
	notes, err := c.notes()
	if err != nil && w.Local() {
		return []string{"If you saved the key to the vault, remove that copy yourself, since " + err.Error()}, c.grants.Revoke(connection.ID)
	} else if err != nil {
		return nil, err
	}
	known, isKnown := knownByID(notes, connection.ID)
	// Afterwards there would be no token left to check with.
	var token string
	if known.Held() && !w.Local() {
		token, _ = c.token(ctx, known)
	}
	if err := c.revokeAtSource(ctx, w, connection, known); err != nil {
		return nil, err
	}
	var remarks []string
	if isKnown {
		if err := c.forget(ctx, known); err != nil {
			left := model.AsError(err)
			left.Message = "the connection has ended, but patchbay's copy of its credential could not be removed: " + left.Message
			return nil, left
		}
		remarks = c.afterForgetting(known)
	}
	if w.Local() {
		return remarks, nil
	}
	overview, _ := c.Workspaces.Remembered()
	keyPage := overview.KeyPage(w)
	refused := false
	if token != "" {
		refused, _ = masheev.Agent{API: known.API, Token: token}.Refused(ctx)
	}
	switch {
	case refused:
	case connection.Kind == model.OAuthLink && known.Held():
		remarks = append(remarks, "Its last access token may work until it expires. To end it now, revoke the connection at "+keyPage)
	case connection.Kind == model.OAuthLink:
		remarks = append(remarks, "patchbay cannot check another client's token. The dashboard has the last word: "+keyPage)
	case connection.Unlisted:
		return remarks, model.Errorf(model.Forbidden, "patchbay dropped its copy of %s, but could not revoke the key, which may still work", connection.Name).
			WithFix("sign in with `patchbay workspace login` and revoke it then, or revoke it at %s", keyPage)
	}
	return remarks, nil
}

// CheckReplace refuses a connection that a new key cannot take the place of.
func CheckReplace(old model.Connection) error {
	if old.Kind != model.AgentKey || old.Unlisted {
		return model.Errorf(model.BadRequest, "only an agent key that its workspace lists can be replaced").WithFix("revoke this connection, then make another")
	}
	return nil
}

func (c *Connections) revokeAtSource(ctx context.Context, w model.Workspace, connection model.Connection, known grants.Known) error {
	if w.Local() {
		return c.grants.Revoke(connection.ID)
	}
	if connection.Unlisted {
		return nil
	}
	err := c.Workspaces.WithSession(ctx, func(session *masheev.Session) error {
		if connection.Kind == model.AgentKey {
			return session.DeleteKey(ctx, connection.ID)
		}
		consents, err := session.Consents(ctx)
		for _, consent := range consents {
			if err == nil && (consent.ID == connection.ID || known.Held() && consent.ClientID == known.ClientID) {
				err = session.DeleteConsent(ctx, consent.ID)
			}
		}
		return err
	})
	if model.Is(err, model.NotFound) { // the server has no such route
		overview, _ := c.Workspaces.Remembered()
		return model.AsError(err).WithFix("revoke it in the dashboard: %s", overview.KeyPage(w))
	}
	return err
}

func (c *Connections) afterForgetting(known grants.Known) []string {
	var remarks []string
	if known.SavedAs != "" {
		remarks = append(remarks, "Removed "+known.SavedAs+" from the vault.")
	}
	snapshot, err := c.org.Load()
	if err != nil {
		return remarks
	}
	for _, connector := range snapshot.Connectors {
		if connector.ID == known.Connector || slices.Contains(connector.Server.Keys(), known.SavedAs) {
			remarks = append(remarks, "The connector "+connector.ID+" has no credential now. Remove it with: patchbay mcp rm "+connector.ID)
		}
	}
	return remarks
}
