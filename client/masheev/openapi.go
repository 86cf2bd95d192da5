package masheev

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/base/model"
	"patchbay/base/web"
)

// bodyField is the argument that holds a request's body.
const bodyField = "body"

// OrgKey is the OpenAPI transport, which an organization key opens and an agent key never does.
type OrgKey struct {
	API string
	Key string
	// Document is the address of the OpenAPI document, if it is not at one of the usual two.
	Document string
}

// Endpoint is one operation of the OpenAPI document.
type Endpoint struct {
	ID          string
	Description string
	Kind        model.Annotations
	InputSchema json.RawMessage

	method, url string
	inPath      []string
	inQuery     []string
	hasBody     bool
}

// Endpoints reads the OpenAPI document, without the key.
func (o OrgKey) Endpoints(ctx context.Context) ([]Endpoint, error) {
	addresses := []string{o.API + "/api/openapi.json", o.API + "/openapi.json"}
	if o.Document != "" {
		addresses = []string{o.Document}
	}
	for _, address := range addresses {
		at, err := web.Parse(address)
		if err != nil {
			return nil, err
		}
		res, err := send(ctx, request{method: http.MethodGet, url: address})
		if err != nil {
			return nil, err
		}
		if res.ok() && gjson.ValidBytes(res.body) && res.json().Get("paths").IsObject() {
			return o.parseDocument(res.json(), at)
		}
	}
	return nil, model.Errorf(model.NotFound, "found no OpenAPI document in JSON for the organization key")
}

func (o OrgKey) parseDocument(root gjson.Result, at *url.URL) ([]Endpoint, error) {
	api, err := web.Parse(o.API)
	if err != nil {
		return nil, err
	}
	server, err := at.Parse(cmp.Or(root.Get("servers.0.url").Str, "/"))
	if err != nil || !web.SameOrigin(server, api) {
		return nil, model.Errorf(model.Forbidden, "the OpenAPI document names a server other than %s", api.Host).
			WithFix("the organization key goes to the API's own address only: check that address")
	}
	doc := document{root: root, found: map[string]gjson.Result{}}
	var endpoints []Endpoint
	for path, item := range root.Get("paths").ForEach {
		item = doc.follow(item)
		for method, operation := range item.ForEach {
			verb := strings.ToUpper(method.Str)
			if !slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, verb) || !strings.HasPrefix(path.Str, "/") {
				continue
			}
			if len(endpoints) == model.MaxTools {
				return nil, model.Errorf(model.TooLarge, "the OpenAPI document has more than the limit of %d operations", model.MaxTools)
			}
			endpoint := doc.endpoint(verb, operation, item.Get("parameters").Array())
			endpoint.ID = cmp.Or(operation.Get("operationId").Str, method.Str+path.Str)
			endpoint.url = strings.TrimRight(server.String(), "/") + path.Str
			endpoints = append(endpoints, endpoint)
		}
	}
	return endpoints, nil
}

type document struct {
	root  gjson.Result
	found map[string]gjson.Result
}

func (d document) endpoint(method string, operation gjson.Result, shared []gjson.Result) Endpoint {
	endpoint := Endpoint{method: method, Description: cmp.Or(operation.Get("summary").Str, operation.Get("description").Str)}
	endpoint.Kind = model.Annotations{ReadOnly: method == http.MethodGet, Destructive: method != http.MethodGet && method != http.MethodPost}
	schema := struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
		Required   []string                   `json:"required,omitempty"`
	}{Type: "object", Properties: map[string]json.RawMessage{}}
	budget := maxInlinedBytes
	add := func(name string, field gjson.Result, required bool) {
		schema.Properties[name] = d.inline(nil, field, nil, &budget)
		if required {
			schema.Required = append(schema.Required, name)
		}
	}
	for _, parameter := range append(operation.Get("parameters").Array(), shared...) {
		parameter = d.follow(parameter)
		name, in := parameter.Get("name").Str, parameter.Get("in").Str
		switch {
		case schema.Properties[name] != nil:
			continue
		case in == "path":
			endpoint.inPath = append(endpoint.inPath, name)
		case in == "query":
			endpoint.inQuery = append(endpoint.inQuery, name)
		default: // an agent sets no header and no cookie
			continue
		}
		add(name, parameter.Get("schema"), in == "path" || parameter.Get("required").Bool())
	}
	if body := d.follow(operation.Get("requestBody")); body.Exists() {
		endpoint.hasBody = true
		add(bodyField, body.Get(`content.application/json.schema`), body.Get("required").Bool())
	}
	endpoint.InputSchema = model.JSON(schema)
	return endpoint
}

// follow returns what a reference into the document points to, or value if it is none.
func (d document) follow(value gjson.Result) gjson.Result {
	ref := value.Get(`\$ref`).Str
	if ref == "" {
		return value
	}
	target, ok := d.found[ref]
	if pointer, local := strings.CutPrefix(ref, "#/"); local && !ok {
		target = d.root
		for part := range strings.SplitSeq(pointer, "/") {
			target = target.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(part)))
		}
		d.found[ref] = target
	}
	return target
}

// maxInlinedBytes bounds one tool's schema, since references can multiply a small document.
const maxInlinedBytes = 64 << 10

// inline appends a schema with its references replaced. One that is circular or past the budget allows anything.
func (d document) inline(out []byte, value gjson.Result, open []string, budget *int) []byte {
	if ref := value.Get(`\$ref`).Str; ref != "" {
		target := d.follow(value)
		if *budget -= len(target.Raw); *budget < 0 || slices.Contains(open, ref) {
			return append(out, "{}"...)
		}
		return d.inline(out, target, append(open, ref), budget)
	}
	if value.Type != gjson.JSON || !strings.Contains(value.Raw, `"$ref"`) {
		return append(out, cmp.Or(value.Raw, "{}")...)
	}
	out = append(out, value.Raw[0])
	separator := ""
	for key, member := range value.ForEach {
		out, separator = append(out, separator...), ","
		if value.IsObject() {
			out = append(append(out, key.Raw...), ':')
		}
		out = d.inline(out, member, open, budget)
	}
	if value.IsObject() {
		return append(out, '}')
	}
	return append(out, ']')
}

// checkNames refuses an argument that has no place in the request. Sent without
// it, a misspelt filter would match everything, and the server could not object.
func (e Endpoint) checkNames(given map[string]gjson.Result) error {
	known := slices.Concat(e.inPath, e.inQuery)
	if e.hasBody {
		known = append(known, bodyField)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			return model.Errorf(model.BadRequest, "%s has no argument %q, so nothing was sent", e.ID, name).
				WithFix("it takes %s", cmp.Or(strings.Join(known, ", "), "none"))
		}
	}
	return nil
}

// Call sends one request with the organization key. Anything but a GET is sent at most once.
func (o OrgKey) Call(ctx context.Context, endpoint Endpoint, args json.RawMessage) (model.Result, error) {
	if err := checkToken(o.Key); err != nil {
		return nil, err
	}
	given := gjson.ParseBytes(args).Map()
	if err := endpoint.checkNames(given); err != nil {
		return nil, err
	}
	address := endpoint.url
	for _, name := range endpoint.inPath {
		value := given[name].String()
		if value == "" || value == "." || value == ".." {
			return nil, model.Errorf(model.BadRequest, "%s needs a value for %q", endpoint.ID, name)
		}
		address = strings.ReplaceAll(address, "{"+name+"}", url.PathEscape(value))
	}
	query := url.Values{}
	for _, name := range endpoint.inQuery {
		if values := texts(given[name]); len(values) > 0 {
			query[name] = values
		}
	}
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	req := request{method: endpoint.method, url: address, header: http.Header{"X-Api-Key": {o.Key}}, changes: !endpoint.Kind.ReadOnly}
	if endpoint.hasBody {
		req.body = []byte(cmp.Or(given[bodyField].Raw, "{}"))
	}
	res, err := send(ctx, req)
	if err != nil {
		return nil, err
	}
	if res.status == http.StatusUnauthorized {
		return nil, res.failure(endpoint.ID + " failed").WithFix("check that the organization key is whole and still valid; an agent key never opens these tools")
	}
	if !res.ok() {
		return nil, res.failure(endpoint.ID + " failed")
	}
	return ResultOf(res.body), nil
}
