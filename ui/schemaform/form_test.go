package schemaform

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"patchbay/base/model"
	"patchbay/views/nav"
	"patchbay/views/nav/navtest"
)

const sample = `{"type":"object","required":["name","size"],
"$defs":{"Person":{"type":"object","required":["id","aliases"],"properties":{
  "id":{"type":"integer"},"aliases":{"type":"array","items":{"type":"string"}},"boss":{"$ref":"#/$defs/Person"}}}},
"properties":{
  "name":{"type":"string","description":"What to call it"},
  "size":{"type":"integer","minimum":1},
  "limit":{"type":"number","default":20},
  "level":{"enum":["low","high"]},
  "deep":{"type":"boolean"},
  "tags":{"type":"array","items":{"type":"string"}},
  "days":{"type":"array","items":{"enum":["mon","tue"]}},
  "people":{"type":"array","items":{"$ref":"#/$defs/Person"}},
  "shape":{"oneOf":[
    {"type":"object","required":["kind"],"properties":{"kind":{"const":"dot"}}},
    {"type":"object","required":["kind","length"],"properties":{"kind":{"const":"line"},"length":{"type":"number"}}}]},
  "extra":{}}}`

type rig struct {
	*navtest.App
	t    *testing.T
	form *Form
	sent string
}

func open(t *testing.T, schema string) *rig {
	r := &rig{t: t}
	r.form = New(json.RawMessage(schema), "call", func(args json.RawMessage) { r.sent = string(args) })
	r.App = navtest.Open(t, &nav.Page{Body: r.form}).Resize(100, 40)
	return r
}

func (r *rig) sends(want string) {
	r.t.Helper()
	if r.sent != want {
		r.t.Errorf("sent %s, want %s\n%s", r.sent, want, r.Text())
	}
}

func TestEnterGoesThroughTheRequiredFieldsAndSendsOnlyWhatWasFilledIn(t *testing.T) {
	r := open(t, sample)
	r.See("What to call it", "default 20").Press("enter").See("name is required")
	r.Type("007").Press("enter").See("at least 1").Type("big").Press("enter").See("size must be a whole number")
	r.sends("")
	r.Press("ctrl+u").Type("9223372036854775805").Press("enter")
	r.sends(`{"name":"007","size":9223372036854775805}`)
}

func TestEveryKindOfField(t *testing.T) {
	r := open(t, sample)
	r.Type("a").Press("ctrl+j").Type("b").Press("tab").Type("1").Press("tab", "tab", "h", "tab", "right", "right")
	r.Press("tab", "tab").Type("x").Press("tab").Type("gone").Press("ctrl+x").Type("y")
	r.Click("tue").Click("+ add an item").Type("5").Press("enter").Type("al")
	r.Click("dot").Press("right", "right", "enter").Type("2.50")
	r.Click("extra").Type("[1]").CheckSizes().Press("enter")
	r.sends(`{"name":"a\nb","size":1,"level":"high","deep":false,"tags":["x","y"],"days":["tue"],` +
		`"people":[{"id":5,"aliases":["al"]}],"shape":{"kind":"line","length":2.50},"extra":[1]}`)
}

func TestAnObjectThatIsBegunNeedsItsRequiredFields(t *testing.T) {
	r := open(t, `{"properties":{"range":{"type":"object","required":["from","to"],"properties":{"from":{"type":"integer"},"to":{"type":"integer"}}}}}`)
	r.Press("enter")
	r.sends(`{}`)
	r.Type("1").Press("ctrl+s").See("to is required").Type("2").Press("enter")
	r.sends(`{"range":{"from":1,"to":2}}`)
}

func TestRawJSONIsAWayOutAndBack(t *testing.T) {
	r := open(t, sample)
	r.Type("a").Press("ctrl+r").See(`{"name":"a"}`).Press("backspace", "enter").See("not valid JSON")
	r.Type(`,"size":3}`).Press("ctrl+r").See("size*").Press("enter")
	r.sends(`{"name":"a","size":3}`)
	r.Press("ctrl+r", "backspace").Type(`,"unlisted":18446744073709551616}`).Press("ctrl+r").See("stays raw").Press("enter")
	r.sends(`{"name":"a","size":3,"unlisted":18446744073709551616}`)
}

func TestDefaultsCanBeEntered(t *testing.T) {
	r := open(t, `{"properties":{"n":{"type":"integer","default":4},"on":{"type":"boolean","default":false},"s":{"type":"string"}}}`)
	r.form.UseDefaults()
	r.Press("enter")
	r.sends(`{"n":4,"on":false}`)
}

func TestASchemaThatRequiresItselfStillOpens(t *testing.T) {
	r := open(t, `{"required":["a","b","c"],"properties":{"a":{"$ref":"#"},"b":{"$ref":"#"},"c":{"type":"array","items":{"$ref":"#/properties/c"}}}}`)
	r.Press("ctrl+s").See("is required").CheckSizes()
}

func TestWhatIsSetIsWhatIsSent(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "1", "null", "a\tb", "a\nb", `"q"`}))
	rapid.Check(t, func(t *rapid.T) {
		type person struct {
			ID      int64    `json:"id"`
			Aliases []string `json:"aliases"`
		}
		value := model.JSON(struct {
			Name   string   `json:"name"`
			Size   uint64   `json:"size"`
			Extra  string   `json:"extra"`
			People []person `json:"people,omitempty"`
		}{text.Draw(t, "name"), rapid.Uint64().Draw(t, "size"), text.Draw(t, "extra"), rapid.SliceOfN(rapid.Custom(func(t *rapid.T) person {
			return person{rapid.Int64().Draw(t, "id"), rapid.SliceOfN(text, 0, 2).Draw(t, "aliases")}
		}), 0, 2).Draw(t, "people")})
		var sent json.RawMessage
		form := New(json.RawMessage(sample), "call", func(args json.RawMessage) { sent = args })
		form.Set(value)
		if form.send(); !sameJSON(sent, value) {
			t.Fatalf("set %s, sent %s", value, sent)
		}
	})
}

func TestNoKeysBreakTheForm(t *testing.T) {
	keys := strings.Fields("enter tab tab tab up space left right ctrl+x ctrl+r ctrl+s backspace a 1")
	rapid.Check(t, func(rt *rapid.T) {
		r := open(t, rapid.SampledFrom([]string{sample, `{"anyOf":[{"properties":{"a":{"$ref":"#"}}},{"type":"string"}]}`, `{}`}).Draw(rt, "schema"))
		r.Resize(40, 12).Press(rapid.SliceOfN(rapid.SampledFrom(keys), 10, 40).Draw(rt, "keys")...)
		if r.sent != "" && !json.Valid([]byte(r.sent)) {
			rt.Fatalf("sent %s", r.sent)
		}
	})
}
