package daemon

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"patchbay/base/model"
	"patchbay/e2e/harness"
)

// description is docs/openapi.yaml, and which of its routes have been seen to succeed.
type description struct {
	t        *testing.T
	compiler *jsonschema.Compiler
	routes   map[string]gjson.Result // by pattern, such as "GET /mcp"
	mux      *http.ServeMux
	seen     map[string]bool
}

func readDescription(t *testing.T) *description {
	text, err := os.ReadFile(filepath.Join(harness.Root(t), "docs", "openapi.yaml"))
	var document any
	if err == nil {
		err = yaml.Unmarshal(text, &document)
	}
	d := &description{t, jsonschema.NewCompiler(), map[string]gjson.Result{}, http.NewServeMux(), map[string]bool{}}
	if err == nil {
		err = d.compiler.AddResource("openapi.json", document)
	}
	if err != nil {
		t.Fatal(err)
	}
	for path, item := range gjson.GetBytes(model.JSON(document), "paths").Map() {
		for method, route := range item.Map() {
			if pattern := strings.ToUpper(method) + " " + path; method != "parameters" {
				d.routes[pattern] = route
				d.mux.Handle(pattern, http.NotFoundHandler())
			}
		}
	}
	return d
}

// check holds an exchange against the description: every answer, and the body of a request that succeeded.
func (d *description) check(request *http.Request, body string, got answer) {
	d.t.Helper()
	const schema = "/content/application~1json/schema"
	_, pattern := d.mux.Handler(request)
	method, path, _ := strings.Cut(pattern, " ")
	route := "/paths/" + strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(path) + "/" + strings.ToLower(method)
	switch {
	case got.status >= 400:
		d.validate("/components/responses/Error"+schema, got.body)
	case pattern == "":
		d.t.Errorf("%s %s is not described", request.Method, request.URL.Path)
	case got.status == http.StatusOK:
		d.seen[pattern] = true
		if d.validate(route+"/responses/200"+schema, got.body); body != "" {
			d.validate(route+"/requestBody"+schema, body)
		}
	}
}

func (d *description) validate(pointer, text string) {
	d.t.Helper()
	schema, err := d.compiler.Compile("openapi.json#" + pointer)
	if err != nil {
		d.t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		d.t.Errorf("%.300s\n%v", text, err)
	}
}
