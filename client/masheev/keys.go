package masheev

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"patchbay/base/model"
	"patchbay/base/plain"
)

const (
	agentConfig = "agent"
	// pageSize is also the most rows that a stock server reads before it filters and pages.
	pageSize = 100
	maxPages = 200
)

// Issuance is the body of POST /api/agents/credentials.
type Issuance struct {
	Workspace  string   `json:"orgId"`
	Name       string   `json:"name"`
	Mode       string   `json:"mode"`
	Procedures []string `json:"procedures,omitempty"`
	ExpiresIn  int      `json:"expiresIn"`
	Consent    bool     `json:"consent"`
}

// Issue asks for an agent key, once. After model.AnswerLost the key may exist.
func (s *Session) Issue(ctx context.Context, issuance Issuance) (model.IssuedKey, error) {
	res, err := s.send(ctx, request{method: http.MethodPost, url: s.api + "/api/agents/credentials", body: model.JSON(issuance), changes: true})
	if err != nil {
		return model.IssuedKey{}, err
	}
	if !res.ok() {
		return model.IssuedKey{}, s.failure(res, "no key was issued")
	}
	issued := model.IssuedKey{Key: res.field("key"), ID: res.json().Get("id").String(), ExpiresAt: parseTime(res.json().Get("expiresAt"))}
	if issued.Key == "" || issued.ID == "" {
		return model.IssuedKey{}, lost(s.api, "it holds no key")
	}
	return issued, nil
}

// Key is a row of the account's agent keys.
type Key struct {
	model.Connection          // Writes and Reads are left to the caller, who knows which is which
	Procedures       []string // the allowlist, if the row discloses one
	Start            string   // the key's first characters
}

// Keys lists the account's agent keys in all its workspaces, newest first.
// It reports whether the server's row limit may have hidden some.
func (s *Session) Keys(ctx context.Context) (keys []Key, partial bool, err error) {
	if keys, err = s.keyPages(ctx, "desc"); err != nil || len(keys) > pageSize {
		return keys, false, err
	}
	// The limit counts keys of every kind, so only the unfiltered list shows that it was reached.
	rows, total, err := s.keyPage(ctx, url.Values{"limit": {strconv.Itoa(pageSize)}})
	if err != nil || max(total, len(rows)) != pageSize {
		return keys, false, err
	}
	oldest, err := s.keyPages(ctx, "asc")
	newest := keys
	// A row that both passes saw shows that they met, with nothing between them.
	partial = true
	for _, key := range slices.Backward(oldest) {
		if slices.ContainsFunc(newest, func(k Key) bool { return k.ID == key.ID }) {
			partial = false
		} else {
			keys = append(keys, key)
		}
	}
	return keys, partial, err
}

func agentPage(direction string, offset int) url.Values {
	return url.Values{
		"configId": {agentConfig}, "limit": {strconv.Itoa(pageSize)}, "offset": {strconv.Itoa(offset)},
		"sortBy": {"createdAt"}, "sortDirection": {direction},
	}
}

func (s *Session) keyPages(ctx context.Context, direction string) ([]Key, error) {
	var keys []Key
	seen := map[string]bool{}
	for page, offset := 0, 0; page < maxPages; page++ {
		rows, total, err := s.keyPage(ctx, agentPage(direction, offset))
		if err != nil {
			return nil, err
		}
		before := len(keys)
		for _, row := range rows {
			if key := parseKey(row); !seen[key.ID] {
				seen[key.ID] = true
				keys = append(keys, key)
			}
		}
		offset += len(rows)
		if len(keys) == before || total > 0 && offset >= total {
			break
		}
	}
	return keys, nil
}

func (s *Session) keyPage(ctx context.Context, query url.Values) (rows []gjson.Result, total int, err error) {
	res, err := s.get(ctx, "/api-key/list", query)
	if err != nil {
		return nil, 0, err
	}
	if !res.ok() {
		return nil, 0, s.failure(res, "cannot list the agent keys")
	}
	list := res.json()
	if list.IsObject() {
		list, total = list.Get("apiKeys"), int(list.Get("total").Int())
	}
	if !list.IsArray() {
		return nil, 0, notTheAPI("a list of keys")
	}
	return list.Array(), total, nil
}

// Key reads one row, also one that the list's limit hides.
func (s *Session) Key(ctx context.Context, id string) (Key, error) {
	res, err := s.get(ctx, "/api-key/get", url.Values{"configId": {agentConfig}, "id": {id}})
	if err != nil {
		return Key{}, err
	}
	if !res.ok() {
		return Key{}, s.failure(res, "cannot read the key")
	}
	return parseKey(res.json()), nil
}

func parseKey(row gjson.Result) Key {
	grant := row.Get("[metadata,permissions]")
	workspace := findMember(grant, "orgId", "organizationId")
	if workspace.IsArray() { // a permission's value is always a list
		workspace = workspace.Get("0")
	}
	key := Key{Procedures: texts(findMember(grant, "procedures")), Start: row.Get("start").Str}
	key.Connection = model.Connection{
		ID:         row.Get("id").String(),
		Name:       plain.Line(row.Get("name").Str),
		Kind:       model.AgentKey,
		Workspace:  workspace.String(),
		Mode:       findMember(grant, "mode").Str,
		CreatedAt:  parseTime(row.Get("createdAt")),
		ExpiresAt:  parseTime(row.Get("expiresAt")),
		LastUsedAt: parseTime(row.Get("lastRequest")),
		Disabled:   row.Get("enabled").Type == gjson.False,
	}
	return key
}

// DeleteKey revokes an agent key. One that is gone already is no error.
func (s *Session) DeleteKey(ctx context.Context, id string) error {
	res, err := s.post(ctx, "/api-key/delete", map[string]string{"configId": agentConfig, "keyId": id})
	if err == nil && !res.ok() && res.code() != "KEY_NOT_FOUND" {
		return s.failure(res, "the key was not revoked")
	}
	return err
}

// Consent is an OAuth connection as the account's list shows it. Its Workspace may be an opaque reference.
type Consent struct {
	model.Connection
	ClientID string
}

// Consents lists the account's OAuth connections, each under the name that its client chose.
// It is model.NotFound where only the dashboard has the list.
func (s *Session) Consents(ctx context.Context) ([]Consent, error) {
	rows, err := s.list(ctx, "/oauth2/get-consents", "OAuth connections")
	if err != nil {
		return nil, err
	}
	consents := make([]Consent, len(rows))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, row := range rows {
		consent := &consents[i]
		consent.ClientID = row.Get("clientId").String()
		consent.Connection = model.Connection{
			ID:        row.Get("id").String(),
			Name:      plain.Line(consent.ClientID),
			Kind:      model.OAuthLink,
			Workspace: row.Get("referenceId").String(),
			Scopes:    texts(row.Get("scopes")),
			CreatedAt: parseTime(row.Get("createdAt")),
		}
		group.Go(func() error {
			res, err := s.get(ctx, "/oauth2/public-client", url.Values{"client_id": {consent.ClientID}})
			if err == nil && res.ok() && res.field("client_name") != "" {
				consent.Name = plain.Line(res.field("client_name"))
			}
			return ctx.Err()
		})
	}
	return consents, group.Wait()
}

// DeleteConsent revokes an OAuth connection. One that is gone already is no error.
func (s *Session) DeleteConsent(ctx context.Context, id string) error {
	res, err := s.post(ctx, "/oauth2/delete-consent", map[string]string{"id": id})
	if err == nil && !res.ok() && res.field("error") != "not_found" {
		return s.failure(res, "the OAuth connection was not revoked")
	}
	return err
}
