package schema

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchbay/base/model"
)

// A mix of what Pydantic, Zod and hand-written servers send.
const sample = `{"type":"object","additionalProperties":false,"required":["name"],
"$defs":{"Node":{"type":"object","properties":{"size":{"type":"integer"},"next":{"$ref":"#/$defs/Node"}}},
  "a/b":{"enum":["Low","High",3]}},
"properties":{
  "count":{"anyOf":[{"type":"integer"},{"type":"null"}],"default":null,"description":"How many"},
  "name":{"type":"string"},
  "ratio":{"type":["number","null"]},
  "on":{"type":"boolean"},
  "level":{"allOf":[{"$ref":"#/$defs/a~1b"}]},
  "same":{"$ref":"#/properties/count/anyOf/0"},
  "colour":{"type":"string","oneOf":[{"const":"#f00","title":"Red"},{"const":"#0f0","title":"Green"}]},
  "id":{"anyOf":[{"type":"string"},{"type":"integer"}]},
  "zod":{"anyOf":[{"not":{}},{"type":"boolean"}]},
  "tags":{"type":"array","items":{"type":"string"}},
  "paths":{"anyOf":[{"type":"string"},{"type":"array","items":{"type":"string"}}]},
  "node":{"$ref":"#/$defs/Node"},
  "a.b":{"type":"integer"},
  "env":{"type":"object","additionalProperties":{"type":"string"}},
  "far":{"$ref":"https://example.com/schema.json"},
  "shape":{"oneOf":[
    {"properties":{"kind":{"const":"dot"}}},
    {"properties":{"kind":{"const":"line"},"length":{"type":"number"}}}]}}}`

func TestAssignTypesEachValue(t *testing.T) {
	for pairs, want := range map[string]string{
		"name=007":                         `{"name":"007"}`,
		"name=null":                        `{"name":"null"}`,
		"name=a=b":                         `{"name":"a=b"}`,
		"name=":                            `{"name":""}`,
		"count=9223372036854775805":        `{"count":9223372036854775805}`,
		"count=+007|same=-3.0":             `{"count":7,"same":-3}`,
		"count=null":                       `{"count":null}`,
		"ratio=.5":                         `{"ratio":0.5}`,
		"ratio= 1.10e400 ":                 `{"ratio":1.10e400}`,
		"on=Yes|zod=false":                 `{"on":true,"zod":false}`,
		"level=high":                       `{"level":"High"}`,
		"level=3":                          `{"level":3}`,
		"colour=green":                     `{"colour":"#0f0"}`,
		"id=12":                            `{"id":12}`,
		"id=012":                           `{"id":"012"}`,
		`id="12"`:                          `{"id":"12"}`,
		"tags=a,b":                         `{"tags":["a,b"]}`,
		"tags=1|tags=2":                    `{"tags":["1","2"]}`,
		`tags=[ "a" ]`:                     `{"tags":["a"]}`,
		"paths=a":                          `{"paths":"a"}`,
		"paths=a|paths=b":                  `{"paths":["a","b"]}`,
		"node.size=1|node.next.size=2":     `{"node":{"size":1,"next":{"size":2}}}`,
		"a.b=1":                            `{"a.b":1}`,
		"env.PORT=80":                      `{"env":{"PORT":"80"}}`,
		"far=[1]":                          `{"far":[1]}`,
		"far=word":                         `{"far":"word"}`,
		"shape.kind=line|shape.length=2.5": `{"shape":{"kind":"line","length":2.5}}`,
	} {
		got, err := Parse(json.RawMessage(sample)).Assign(nil, strings.Split(pairs, "|"))
		if err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", pairs, got, err, want)
		}
	}
}

func TestAssignNamesTheMistake(t *testing.T) {
	for pairs, want := range map[string]string{
		"count=1.5":          "count must be a whole number",
		"count=":             "count must be a whole number",
		"ratio=1,5":          "ratio must be a number",
		"ratio=-":            "ratio must be a number",
		"ratio=e5":           "ratio must be a number",
		"on=maybe":           "on must be true or false",
		"level=mid":          "level must be one of Low, High, 3",
		"tags=[a,b]":         "tags is not valid JSON",
		`node={"a":1,"a":2}`: "duplicate",
		"name=a|name=b":      "more than once",
		"nick=x":             "it takes name=<string> [count=<integer>]",
		"name":               "NAME=VALUE",
	} {
		_, err := Parse(json.RawMessage(sample)).Assign(nil, strings.Split(pairs, "|"))
		if !model.Is(err, model.Usage) || !strings.Contains(model.Explain(err), want) {
			t.Errorf("%s: got %v, want %q", pairs, err, want)
		}
	}
}

func TestAnOptionalKeepsItsDescription(t *testing.T) {
	count := Parse(json.RawMessage(sample)).Properties()[1]
	if count.Kind != Integer || !count.Nullable || count.Default != nil || count.Description != "How many" {
		t.Errorf("got %+v", count)
	}
}

func TestIntegersKeepTheirDigits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.StringMatching(`-?[1-9][0-9]{0,40}`).Draw(t, "digits")
		for _, kind := range []Kind{Integer, Number, Any} {
			if got, err := (&Field{Kind: kind}).Value(digits); string(got) != digits {
				t.Fatalf("%s: got %s, %v", kind, got, err)
			}
		}
	})
}

func FuzzAnySchemaGivesJSONOrAnError(f *testing.F) {
	f.Add(sample, "node.next.size=1")
	f.Add(`{"$ref":"#"}`, "a=1")
	f.Add(`{"anyOf":[{"$ref":"#"},{"$ref":"#"},{"$ref":"#","const":1}]}`, "a=1")
	f.Add(`{"properties":{"a":{"allOf":[{"$ref":"#/properties/a"},{"$ref":"#/properties/a"}],"enum":[]}}}`, "a=.")
	f.Add(`{"properties":{"a":{"type":"array","items":{"$ref":"#/properties/a"}}}}`, "a=1")
	f.Fuzz(func(t *testing.T, schema, pair string) {
		if !json.Valid([]byte(schema)) {
			return
		}
		root := Parse(json.RawMessage(schema))
		root.Signature()
		if got, err := root.Assign(nil, []string{pair}); err == nil && !json.Valid(got) {
			t.Errorf("got %s", got)
		}
	})
}
