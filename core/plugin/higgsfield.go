// Package plugin gives tasks and people the tools that a plugin brings, which today are Higgsfield's.
package plugin

import (
	"context"
	"slices"
	"sync"

	"patchbay/base/clock"
	"patchbay/base/model"
	"patchbay/core/toolset"
)

const (
	// HiggsfieldID is the id of the plugin and of its connector, and the name of its program.
	HiggsfieldID = "higgsfield"
	// APIKey is the key of API mode.
	APIKey = "HIGGSFIELD_API_KEY"
	// KeysPage is where that key comes from.
	KeysPage = "https://open.higgsfield.ai/api-keys"
)

// The values of partners.higgsfield.mode.
const (
	ModeAuto    = "auto"
	ModeAccount = "account"
	ModeAPI     = "api"
)

// Higgsfield is what Higgsfield's tools need. Protected, Origin and Stopping are optional.
type Higgsfield struct {
	Keys interface {
		Present(name string) bool
		Resolve(ctx context.Context, names []string) ([]model.Secret, error)
	}
	// Log has each request's id on disk before the waiting starts.
	Log interface {
		Commit(model.Activity) error
	}
	Clock     clock.Clock
	Warn      func(text string)
	Dir       string          // the task's directory, which uploads come from
	Protected func() []string // the role's permissions.protected, as they stand
	Origin    model.Activity  // the client, role and connection, for the log
	// Stopping ends when patchbay begins to stop. Other calls may be left to finish then,
	// but a job is cancelled at once, since only a queued one can be.
	Stopping context.Context

	base string
}

// ModeFor is the mode that a task gets: ModeAPI or ModeAccount. A key counts when it is set, valid or not.
func ModeFor(configured string, hasKey bool) string {
	if configured == ModeAPI || configured != ModeAccount && hasKey {
		return ModeAPI
	}
	return ModeAccount
}

// Way is one task's way to Higgsfield. It is settled the first time that the task's role uses Higgsfield.
type Way struct {
	higgsfield Higgsfield
	api        func() (toolset.Source, error) // nil in account mode
}

// Way does no I/O. It calls configured, which reads the settings, at most once and only for a role that uses Higgsfield.
func (h Higgsfield) Way(configured func() (string, error)) *Way {
	return &Way{h, sync.OnceValues(func() (toolset.Source, error) {
		mode, err := configured()
		if err != nil || ModeFor(mode, h.Keys.Present(APIKey)) != ModeAPI {
			return nil, err
		}
		return h.APITools(), nil
	})}
}

// Grant is what a role gets, given its way to Higgsfield.
type Grant struct {
	// Connectors is the role's mcp list: without Higgsfield's server in API mode, with it in account mode.
	Connectors []string
	// Tools returns the tools to add under their own names, or nil for none. server is
	// Higgsfield's connector with no allowlist, or nil when the task does not have it.
	Tools func(server toolset.Source) toolset.Source
}

// Grant takes a role's mcp and tools lists. On an error, the grant has nothing of Higgsfield's.
func (w *Way) Grant(mcp, programs []string) (Grant, error) {
	grant := Grant{Connectors: mcp, Tools: func(toolset.Source) toolset.Source { return nil }}
	listed := slices.Contains(mcp, HiggsfieldID)
	if !listed && !slices.Contains(programs, HiggsfieldID) {
		return grant, nil
	}
	api, err := w.api()
	if api != nil || err != nil {
		grant.Connectors = slices.DeleteFunc(slices.Clone(mcp), func(id string) bool { return id == HiggsfieldID })
		grant.Tools = func(toolset.Source) toolset.Source { return api }
		return grant, err
	}
	if !listed {
		grant.Connectors = append(slices.Clone(mcp), HiggsfieldID)
	}
	grant.Tools = func(server toolset.Source) toolset.Source {
		if server == nil {
			return nil
		}
		return w.higgsfield.AccountTools(server)
	}
	return grant, nil
}
