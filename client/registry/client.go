// Package registry reads the official MCP registry, or another that speaks its API.
package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/web"
)

// Official is the address of the official registry.
const Official = "https://registry.modelcontextprotocol.io"

const (
	maxPageBytes   = 16 << 20
	maxServerBytes = 256 << 10
	requestTimeout = 60 * time.Second
	maxTries       = 5
	maxPause       = 30 * time.Second
)

// Client reads one registry.
type Client struct {
	base *url.URL
	// pause is the wait before the second try of a request. It doubles with each further one.
	pause time.Duration
}

// New returns a client of the registry at address, which may end in the API's own path.
func New(address string) (*Client, error) {
	address = strings.TrimRight(strings.TrimSpace(address), "/")
	address = strings.TrimSuffix(strings.TrimSuffix(address, "/servers"), "/v0.1")
	base, err := web.Parse(address)
	if err != nil {
		return nil, err
	}
	// A registry hands out commands to run, so nobody on the way may be able to change them.
	if web.RequireSecure(address) != nil {
		return nil, model.Errorf(model.BadRequest, "%s is not encrypted", base.Host).WithFix("use an https:// address")
	}
	return &Client{base: base, pause: 250 * time.Millisecond}, nil
}

// Address names the registry, without any credential that its URL holds.
func (c *Client) Address() string { return c.base.Scheme + "://" + c.base.Host + c.base.Path }

// Page is one part of a listing.
type Page struct {
	Releases []Release
	Next     string    // the cursor of the next page; empty on the last
	Time     time.Time // by the registry's clock
}

// List fetches the page at cursor. With a zero since it lists the latest version of every server;
// otherwise every version that changed since then, deleted ones too.
func (c *Client) List(ctx context.Context, since time.Time, cursor string) (Page, error) {
	query := url.Values{"limit": {"100"}}
	if since.IsZero() {
		query.Set("version", "latest")
	} else {
		query.Set("updated_since", since.UTC().Format(time.RFC3339))
	}
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	asked := time.Now()
	body, header, err := c.get(ctx, "", query)
	if err != nil {
		return Page{}, err
	}
	servers := body.Get("servers")
	if !servers.IsArray() && servers.Raw != "null" {
		return Page{}, c.notARegistry()
	}
	// A part of the body would keep all of it in memory for as long as the cursor is kept.
	page := Page{Next: strings.Clone(body.Get("metadata.nextCursor").Str), Time: asked}
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		page.Time = date
	}
	for _, row := range servers.Array() {
		if release := parseRelease(row); release.Server.Name != "" {
			page.Releases = append(page.Releases, release)
		}
	}
	return page, nil
}

// Latest fetches a server's latest version. It is model.NotFound when none is left.
func (c *Client) Latest(ctx context.Context, name string) (Release, error) {
	body, _, err := c.get(ctx, url.PathEscape(name)+"/versions/latest", nil)
	if err != nil {
		return Release{}, err
	}
	release := parseRelease(body)
	if release.Server.Name != name {
		return Release{}, c.notARegistry()
	}
	return release, nil
}

// parseRelease never fails, so that one malformed server cannot stop a sync.
func parseRelease(row gjson.Result) Release {
	meta := row.Get(`_meta.io\.modelcontextprotocol\.registry/official`)
	release := Release{
		Status:        meta.Get("status").Str,
		StatusMessage: meta.Get("statusMessage").Str,
		Superseded:    meta.Get("isLatest").Type == gjson.False,
	}
	server := row.Get("server")
	if len(server.Raw) > maxServerBytes {
		release.Server = Server{Name: server.Get("name").Str, Version: server.Get("version").Str}
		release.Fault = "its server.json is larger than 256 KiB"
	} else if err := json.Unmarshal([]byte(server.Raw), &release.Server); err != nil {
		release.Fault = "its server.json does not follow the registry's schema"
	}
	return release
}

// again is a failure that another try may not meet.
type again struct {
	error
	after time.Duration
}

func (c *Client) get(ctx context.Context, path string, query url.Values) (gjson.Result, http.Header, error) {
	address := c.base.JoinPath("v0.1/servers", path)
	address.RawQuery = query.Encode()
	for try, pause := 1, c.pause; ; try, pause = try+1, pause*2 {
		body, header, err := c.getOnce(ctx, address.String())
		passing, retry := errors.AsType[again](err)
		if !retry {
			return body, header, err
		}
		if try == maxTries {
			return body, header, cmp.Or(ctx.Err(), passing.error)
		}
		select {
		case <-ctx.Done():
			return body, header, ctx.Err()
		case <-time.After(min(max(pause, passing.after), maxPause)):
		}
	}
}

func (c *Client) getOnce(ctx context.Context, address string) (body gjson.Result, header http.Header, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return body, nil, web.Cause(err)
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "patchbay/"+model.Version)
	response, err := web.Client().Do(request)
	if err != nil {
		return body, nil, again{error: c.unreachable(err)}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return body, nil, c.refusal(response)
	}
	data, err := web.ReadBody(response.Body, maxPageBytes)
	switch {
	case model.Is(err, model.TooLarge):
		return body, nil, model.Errorf(model.TooLarge, "%s sent a page larger than the limit of 16 MiB", c.Address())
	case err != nil:
		return body, nil, again{error: c.unreachable(err)}
	case !json.Valid(data):
		return body, nil, c.notARegistry()
	}
	return gjson.ParseBytes(data), response.Header, nil
}

func (c *Client) refusal(response *http.Response) error {
	err := model.Errorf(model.Unreachable, "%s answered %d %s", c.Address(), response.StatusCode, http.StatusText(response.StatusCode))
	switch status := response.StatusCode; {
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return again{err.WithFix("try again later"), time.Duration(seconds) * time.Second}
	case status == http.StatusNotFound:
		err.Code = model.NotFound
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		err.Code = model.BadRequest
	}
	return err.WithFix(checkAddress)
}

const checkAddress = "check that PATCHBAY_REGISTRY_URL, if you set it, is the address of an MCP registry"

func (c *Client) unreachable(err error) error {
	return web.Unreachable(c.Address(), err, "check your network, then try again")
}

func (c *Client) notARegistry() error {
	return model.Errorf(model.Unreachable, "%s did not answer like an MCP registry", c.Address()).WithFix(checkAddress)
}
