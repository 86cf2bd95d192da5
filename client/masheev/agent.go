package masheev

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/plain"
)

// executeTimeout is generous because the server has limits of its own, and a write that we gave up on is in doubt.
const executeTimeout = 10 * time.Minute

// The next steps that the troubleshooting table of Masheev's guide gives.
const (
	FixUnauthorized = "check that the token is an agent key or an OAuth link's (not a session cookie or an organization key), " +
		"and that it has not expired or been revoked"
	FixForbidden = "check the workspace membership and binding, the allowlist (it limits reads too), the approval gate " +
		"and the catalog's exclusions; a person has to grant what is missing"
	FixNoAgentAPI = "check the API address, and that this release of the API has the agent endpoints"
)

// Agent is the agent API, as one agent key or OAuth access token sees it.
type Agent struct {
	API   string
	Token string
}

// Guide returns the public instructions for agents, and sends no credential.
func (a Agent) Guide(ctx context.Context) (string, error) {
	res, err := send(ctx, request{method: http.MethodGet, url: a.API + "/api/agents/guide"})
	if err != nil {
		return "", err
	}
	if !res.ok() {
		return "", agentFailure(res, "cannot read the guide")
	}
	if gjson.ValidBytes(res.body) {
		return cmp.Or(res.field("guide", "markdown", "text", "@this"), string(res.body)), nil
	}
	return string(res.body), nil
}

// Catalog lists the operations. Being listed is not permission to run one.
func (a Agent) Catalog(ctx context.Context) (model.Catalog, error) {
	res, err := a.send(ctx, request{method: http.MethodGet, url: a.API + "/api/agents/catalog"})
	if err != nil {
		return model.Catalog{}, err
	}
	if !res.ok() {
		return model.Catalog{}, agentFailure(res, "cannot read the catalog")
	}
	root := res.json()
	if !gjson.ValidBytes(res.body) || !root.Get("operations").IsArray() {
		return model.Catalog{}, notTheAPI("a catalog")
	}
	catalog := model.Catalog{Version: root.Get("version").String(), Operations: []model.Operation{}, Excluded: []model.Exclusion{}}
	for _, row := range root.Get("operations").Array() {
		if len(catalog.Operations) == model.MaxTools {
			return model.Catalog{}, model.Errorf(model.TooLarge, "the catalog has more than the limit of %d operations", model.MaxTools)
		}
		catalog.Operations = append(catalog.Operations, model.Operation{
			ID:                      row.Get("id").String(),
			Name:                    row.Get("name").Str,
			Description:             row.Get("description").Str,
			Type:                    row.Get("type").Str,
			InputSchema:             object(row.Get("inputSchema")),
			Annotations:             object(row.Get("annotations")),
			AvailableBeforeApproval: row.Get("availableBeforeApproval").Bool(),
		})
	}
	for _, row := range root.Get("excluded").Array() {
		catalog.Excluded = append(catalog.Excluded, model.Exclusion{ID: row.Get("id").String(), Reason: row.Get("reason").Str})
	}
	return catalog, nil
}

func object(value gjson.Result) json.RawMessage {
	if !value.IsObject() {
		return nil
	}
	return json.RawMessage(value.Raw)
}

// Execute runs an operation and returns the answer as it came. Unless it is known to be a read, it is sent at most once.
func (a Agent) Execute(ctx context.Context, id string, input json.RawMessage, read bool) ([]byte, error) {
	if len(input) == 0 {
		input = json.RawMessage("{}")
	}
	if !gjson.ValidBytes(input) {
		return nil, model.Errorf(model.BadJSON, "the input of %s is not JSON", id)
	}
	body := append([]byte(`{"operationId":`+string(model.JSON(id))+`,"input":`), input...)
	res, err := a.send(ctx, request{
		method: http.MethodPost, url: a.API + "/api/agents/execute", body: append(body, '}'),
		changes: !read, timeout: executeTimeout,
	})
	if err != nil {
		return nil, err
	}
	if res.ok() {
		return res.body, nil
	}
	refusal := agentFailure(res, id+" failed")
	// An answer in JSON comes from the agent API, which so exists.
	if res.status == http.StatusNotFound && gjson.ValidBytes(res.body) {
		refusal.Fix = "check the operation's id against the catalog, and the ids in its input"
	}
	return nil, refusal
}

// Refused reports whether the server turns the credential away. It asks over MCP, which takes keys and OAuth tokens alike.
func (a Agent) Refused(ctx context.Context) (bool, error) {
	res, err := a.send(ctx, request{method: http.MethodPost, url: a.API + MCPPath, body: []byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)})
	return err == nil && res.status == http.StatusUnauthorized, err
}

func (a Agent) send(ctx context.Context, req request) (*response, error) {
	if err := checkToken(a.Token); err != nil {
		return nil, err
	}
	req.header = http.Header{"Authorization": {"Bearer " + a.Token}}
	return send(ctx, req)
}

func checkToken(token string) error {
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return model.Errorf(model.Unauthorized, "the credential is empty, or holds a space or another character that no key has").
			WithFix("give the key alone, on one line")
	}
	return nil
}

func agentFailure(res *response, action string) *model.Error {
	err := res.failure(action)
	switch res.status {
	case http.StatusUnauthorized:
		err.Fix = FixUnauthorized
	case http.StatusForbidden:
		err.Fix = FixForbidden
	case http.StatusNotFound:
		err.Fix = FixNoAgentAPI
	}
	// A patchbay daemon knows better what to do.
	_, appended, _ := strings.Cut(res.field("error.message"), fixInMessage)
	err.Fix = cmp.Or(plain.Cut(plain.Line(cmp.Or(res.field("fix"), appended)), maxQuoted), err.Fix)
	return err
}

// ResultOf turns an answer into a tool result. A patchbay daemon's answer holds one already.
func ResultOf(body []byte) model.Result {
	if !gjson.ValidBytes(body) {
		return model.TextResult(string(body))
	}
	if inner := gjson.GetBytes(body, "result"); isToolResult(inner) {
		return model.Result(inner.Raw)
	}
	return model.JSONResult(json.RawMessage(body))
}

func isToolResult(value gjson.Result) bool {
	hasContent := false
	for key, member := range value.ForEach {
		switch key.Str {
		case "content":
			hasContent = member.IsArray()
		case "structuredContent", "isError", "_meta", "resultType":
		default:
			return false
		}
	}
	return hasContent
}
