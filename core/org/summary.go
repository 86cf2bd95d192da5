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
}

// RoleSummary is what a role gives an agent, in all and by connector.
type RoleSummary struct {
	Access
	Connectors []ConnectorSummary `json:"connectors"`
	Unlisted   int                `json:"unlisted"` // the connectors that the figures leave out
}

// Summary counts a role's allowed tools from the cached lists. It starts no server and opens no vault.
func (o *Org) Summary(s *Snapshot, role model.Role) RoleSummary {
	summary := RoleSummary{Connectors: []ConnectorSummary{}}
	for _, id := range role.MCP {
		part := o.summarize(s, id)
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
			summary.Reads++
		} else {
			summary.Writes++
		}
	}
	return summary
}
