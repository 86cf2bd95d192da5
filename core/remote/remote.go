// Package remote asks a daemon, perhaps on another machine, through its management API.
package remote

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"patchbay/base/model"
	"patchbay/base/web"
	"patchbay/core/keys"
)

const (
	quickPatience = 30 * time.Second
	// testPatience covers a start and a listing under any usual timeout_ms.
	testPatience = 15 * time.Minute
)

// Daemon is a daemon's management API, for one of its machine's orgs.
type Daemon struct {
	address, token, org string
}

// Dial finds the daemon at address, with the key of this name as its token. An empty dir means the daemon's own org.
func Dial(ctx context.Context, address, dir string, vault *keys.Keys, tokenKey string) (*Daemon, error) {
	if err := web.RequireSecure(address); err != nil {
		return nil, err
	}
	token, err := vault.Resolve(ctx, []string{tokenKey})
	if err != nil {
		return nil, err
	}
	d := &Daemon{address: strings.TrimRight(address, "/"), token: token[0].Value, org: dir}
	if dir == "" {
		health, err := Get[model.Health](ctx, d, "/health")
		if err != nil {
			return nil, err
		}
		d.org = health.Org
	}
	return d, nil
}

// Get returns the answer of a route such as /mcp.
func Get[T any](ctx context.Context, d *Daemon, path string) (answer T, err error) {
	err = d.exchange(ctx, http.MethodGet, path, quickPatience, &answer)
	return answer, err
}

// Test starts a connector on the daemon, lists its allowed tools, and stops it.
func (d *Daemon) Test(ctx context.Context, id string) (answer model.TestAnswer, err error) {
	err = d.exchange(ctx, http.MethodPost, "/mcp/"+url.PathEscape(id)+"/test", testPatience, &answer)
	return answer, err
}

func (d *Daemon) exchange(ctx context.Context, method, path string, patience time.Duration, into any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request := web.Request{Method: method, URL: d.address + path + "?org=" + url.QueryEscape(d.org), Authorization: "Bearer " + d.token}
	response, err := request.Send(ctx)
	if err != nil {
		return web.Unreachable("the daemon at "+d.address, err, "check the URL, and that `patchbay daemon --listen` runs there")
	}
	defer response.Body.Close()
	body, err := web.ReadBody(response.Body, model.MaxMessageBytes)
	if err != nil {
		return err
	}
	var failure model.ErrorAnswer
	switch {
	case response.StatusCode == http.StatusOK && json.Unmarshal(body, into) == nil:
		return nil
	case json.Unmarshal(body, &failure) == nil && failure.Error.Message != "":
		return &model.Error{Code: failure.Error.Code, Message: failure.Error.Message, Fix: failure.Fix}
	}
	return model.Errorf(model.Unreachable, "the answer (%s) is not a patchbay daemon's", response.Status).WithFix("check the URL")
}
