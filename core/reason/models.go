// Package reason finds the models that models.yaml names, and puts typed questions to Jev:
// to decide, to check, and to route a task.
package reason

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"patchbay/base/clock"
	"patchbay/base/home"
	"patchbay/base/model"
	"patchbay/base/web"
	"patchbay/client/jev"
	"patchbay/client/llm"
	"patchbay/core/keys"
	"patchbay/core/org"
)

// The tiers of models.yaml that have a part to play here.
const (
	Strong   = "strong"
	Cheap    = "cheap"
	Decision = "decision"
)

// Models is an org's models.yaml, with what it takes to call the models.
type Models struct {
	model.Models
	File string // its path, for messages

	keys     *keys.Keys
	stateDir string
	clock    clock.Clock
	patience time.Duration // how long a task waits for Jev
}

// Open reads models.yaml, with trust applied.
func Open(o *org.Org) (*Models, error) {
	models, err := o.Models()
	return &Models{
		Models: models, File: home.Short(filepath.Join(o.Dir, "models.yaml")),
		keys: o.Keys, stateDir: o.Home.State, clock: clock.Wall{}, patience: 8 * time.Second,
	}, err
}

// Endpoint finds the host and the key of a model written provider/model.
func (m *Models) Endpoint(ctx context.Context, ref string) (llm.Endpoint, error) {
	id, name, _ := strings.Cut(ref, "/")
	if id == "" || name == "" {
		return llm.Endpoint{}, model.Errorf(model.BadRequest, "the model %q names no provider or no model", ref).
			WithFix("write it as provider/model, such as ollama/qwen3 or openai/gpt-5")
	}
	known := map[string]model.Provider{}
	for _, provider := range model.Providers() {
		known[provider.ID] = provider
	}
	usual, own := known[id], m.Providers[id]
	endpoint := llm.Endpoint{Ref: ref, Model: name, BaseURL: cmp.Or(own.BaseURL, usual.BaseURL), KeyName: cmp.Or(own.APIKeyEnv, usual.Key), Clock: m.clock}
	if endpoint.BaseURL == "" {
		ids := slices.AppendSeq(slices.Collect(maps.Keys(known)), maps.Keys(m.Providers))
		slices.Sort(ids)
		return llm.Endpoint{}, model.Errorf(model.BadRequest, "no address is known for the provider %q", id).
			WithFix("set providers.%s.base_url in %s, or use one of: %s", id, m.File, strings.Join(slices.Compact(ids), ", "))
	}
	if _, err := web.Parse(endpoint.BaseURL); err != nil {
		return llm.Endpoint{}, model.Errorf(model.BadRequest, "the provider %q has no http:// or https:// address", id).
			WithFix("correct providers.%s.base_url in %s", id, m.File)
	}
	// A known provider that was moved, as to a local proxy, may do without its usual key.
	if endpoint.KeyName == "" || own.BaseURL != "" && own.APIKeyEnv == "" && !m.keys.Present(endpoint.KeyName) {
		return endpoint, nil
	}
	if err := web.RequireSecure(endpoint.BaseURL); err != nil {
		return llm.Endpoint{}, err
	}
	secrets, err := m.keys.Resolve(ctx, []string{endpoint.KeyName})
	if err != nil {
		return llm.Endpoint{}, about(ref, err)
	}
	endpoint.Key = secrets[0].Value
	return endpoint, web.CheckToken(endpoint.KeyName, endpoint.Key)
}

// about puts a subject before "needs KEY in the vault".
func about(subject string, err error) error {
	if !model.Is(err, model.MissingKey) {
		return err
	}
	missing := model.AsError(err)
	missing.Message = subject + " " + missing.Message
	return missing
}

// IsJev reports whether ref is one of TypeSafe's own models. With a provider before it, it is an LLM.
func IsJev(ref string) bool { return strings.HasPrefix(ref, "jev-") && !strings.Contains(ref, "/") }

// DecidingLLM is the LLM that the decision tier names in place of Jev, if it does.
func (m *Models) DecidingLLM() string {
	if ref := m.Tiers[Decision]; !IsJev(ref) {
		return ref
	}
	return ""
}

// JevDecides reports whether the key is set and the decision tier is Jev.
func (m *Models) JevDecides() bool { return IsJev(m.Tiers[Decision]) && m.keys.Present(jev.KeyName) }

// JevRoutes reports whether tasks are routed: by routing.jev, or without it while Jev decides.
func (m *Models) JevRoutes() bool {
	if m.Routing.Jev == nil {
		return m.JevDecides()
	}
	return *m.Routing.Jev && m.keys.Present(jev.KeyName)
}

func (m *Models) jev(ctx context.Context) (jev.Client, error) {
	secrets, err := m.keys.Resolve(ctx, []string{jev.KeyName})
	if err != nil {
		return jev.Client{}, about("Jev", err)
	}
	return jev.New(secrets[0].Value, m.clock)
}

func (m *Models) jevModel() string {
	if ref := m.Tiers[Decision]; IsJev(ref) {
		return ref
	}
	return jev.Latest
}
