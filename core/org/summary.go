package org

import "patchbay/base/model"

// Access is what an agent gets from some connectors.
type Access struct {
	Reads       int      `json:"reads"`
	Writes      int      `json:"writes"`
	Tokens      int      `json:"tokens"` // an estimate of what the definitions cost a model
	MissingKeys []string `json:"missing_keys,omitempty"`
}

// ConnectorSummary is what a role gets from one connector.
type ConnectorSummary struct {
	ID string `json:"id"`
	Access
	// Listed is false until the server has run once, and so the figures are not known.
	Listed bool  `json:"listed"`
	Err    error `json:"-"` // why the connector cannot be used
	// The names of the allowed tools.
	ReadNames  []string `json:"-"`
	WriteNames []string `json:"-"`
}

// RoleSummary is what a role gives an agent, in all and by connector.
type RoleSummary struct {
	Access
	Connectors []ConnectorSummary `json:"connectors"`
	Unlisted   int                `json:"unlisted"` // the connectors that the figures leave out
}

// Summaries counts allowed tools from the cached lists, reading each list once however many
// roles share it. It starts no server and opens no vault.
type Summaries struct {
	org      *Org
	snapshot *Snapshot
	known    map[string]ConnectorSummary
}

// Summaries begins a count over a snapshot. It is for one goroutine.
func (o *Org) Summaries(s *Snapshot) *Summaries {
	return &Summaries{org: o, snapshot: s, known: map[string]ConnectorSummary{}}
}

// Summary is what a single role gives an agent.
func (o *Org) Summary(s *Snapshot, role model.Role) RoleSummary { return o.Summaries(s).Role(role) }

// Connector is what any role that lists a connector gets from it.
func (all *Summaries) Connector(id string) ConnectorSummary {
	summary, ok := all.known[id]
	if !ok {
		summary = all.org.summarize(all.snapshot, id)
		all.known[id] = summary
	}
	return summary
}

// Role adds up a role's connectors.
func (all *Summaries) Role(role model.Role) RoleSummary {
	summary := RoleSummary{Connectors: []ConnectorSummary{}}
	for _, id := range role.MCP {
		part := all.Connector(id)
		summary.Reads += part.Reads
		summary.Writes += part.Writes
		summary.Tokens += part.Tokens
		summary.MissingKeys = append(summary.MissingKeys, lacking(part.MissingKeys, summary.MissingKeys)...)
		if summary.Connectors = append(summary.Connectors, part); !part.Listed {
			summary.Unlisted++
		}
	}
	return summary
}

func (o *Org) summarize(s *Snapshot, id string) ConnectorSummary {
	c, err := s.Connector(id)
	summary := ConnectorSummary{ID: id, Err: err}
	if err != nil {
		return summary
	}
	summary.MissingKeys = o.row(c, nil).MissingKeys()
	var tools []model.Tool
	tools, summary.Listed = o.Pool("").Cached(c)
	allowed := c.Server.Tools.Matcher()
	for _, tool := range tools {
		if !allowed(tool.Name) {
			continue
		}
		if summary.Tokens += tool.Tokens(); tool.Read {
			summary.ReadNames = append(summary.ReadNames, tool.Name)
		} else {
			summary.WriteNames = append(summary.WriteNames, tool.Name)
		}
	}
	summary.Reads, summary.Writes = len(summary.ReadNames), len(summary.WriteNames)
	return summary
}
