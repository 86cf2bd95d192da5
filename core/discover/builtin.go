// Package discover offers connectors: the built-in entries, and those of the official registry.
package discover

import (
	"slices"
	"sync"

	"patchbay/base/model"
	"patchbay/core/org"
)

// downloadTimeoutMS leaves a launcher the time to download its package on the first start.
const downloadTimeoutMS = 120_000

const mcpProject = "Model Context Protocol"

// Builtins returns the verified entries. Callers must not change them.
func Builtins() []model.Entry { return builtins() }

// Builtin returns the verified entry with this id.
func Builtin(id string) (model.Entry, bool) {
	at := slices.IndexFunc(builtins(), func(entry model.Entry) bool { return entry.ID == id })
	if at < 0 {
		return model.Entry{}, false
	}
	return builtins()[at], true
}

var builtins = sync.OnceValue(func() []model.Entry {
	higgsfield, playwright := org.Higgsfield(), org.Playwright()
	entries := []model.Entry{
		{
			ID: higgsfield.ID, Name: "Higgsfield", Vendor: "Higgsfield", Category: "Design & media",
			Description: higgsfield.Description, Tags: higgsfield.Tags, Server: higgsfield.Server,
			Skills: []string{"higgsfield"},
			Note:   "It signs in through the Higgsfield CLI: run `higgsfield auth login` first. Generating spends your plan's credits.",
		},
		{
			ID: playwright.ID, Name: "Playwright", Vendor: "Microsoft", Category: "Browser",
			Description: playwright.Description, Tags: playwright.Tags, Server: playwright.Server,
			Note: "A browser goes wherever the model sends it. Opening a page counts as a write, so allow browser_navigate too. Chrome must be installed.",
		},
		{
			ID: "github", Name: "GitHub", Vendor: "GitHub", Category: "Code",
			Description: "Read and change repositories, issues, pull requests and workflow runs on GitHub.",
			Server:      remote("https://api.githubcopilot.com/mcp/"),
			Keys: []model.EntryKey{{
				Name: "GH_TOKEN", SignupURL: "https://github.com/settings/personal-access-tokens/new",
				Description: "A personal access token with rights on repositories, issues and pull requests.",
			}},
			Slots: bearer("GH_TOKEN"),
		},
		{
			ID: "context7", Name: "Context7", Vendor: "Upstash", Category: "Docs",
			Description: "Look up current documentation and examples for the library version that you use.",
			Server:      remote("https://mcp.context7.com/mcp"),
			Keys: []model.EntryKey{{
				Name: "CONTEXT7_API_KEY", SignupURL: "https://context7.com/dashboard", Optional: true,
				Description: "Raises the rate limits.",
			}},
			Slots: bearer("CONTEXT7_API_KEY"),
		},
		{
			ID: "fetch", Name: "Fetch", Vendor: mcpProject, Category: "Search",
			Description: "Download a web page and hand it to the model as Markdown.",
			Server:      launched("uvx", "mcp-server-fetch@2026.8.18"),
			Note:        "It needs uv, and can reach every address that this machine can.",
		},
		{
			ID: "filesystem", Name: "Filesystem", Vendor: mcpProject, Category: "Data",
			Description: "Read, search and edit files, inside the folders that you name and nowhere else.",
			Server:      launched("npx", "-y", "@modelcontextprotocol/server-filesystem@2026.8.31"),
			Fields: []model.EntryField{{
				Name: "folder", Description: "The folders that it may touch.", Example: "/path/to/allow", Repeated: true, Folder: true,
			}},
			Slots: []model.Slot{{Place: model.InArgs, Value: []model.Piece{{Field: "folder"}}}},
		},
		{
			ID: "memory", Name: "Memory", Vendor: mcpProject, Category: "Productivity",
			Description: "Remember people, things and how they relate from one chat to the next, in a knowledge graph.",
			Server:      launched("npx", "-y", "@modelcontextprotocol/server-memory@2026.8.31"),
			// Left alone, the server keeps its graph inside the npx cache, which an update or a clean-up empties.
			Slots: []model.Slot{{Place: model.InEnv, Name: "MEMORY_FILE_PATH", Value: []model.Piece{
				{Text: model.StatePlaceholder + "/memory."}, {IsID: true}, {Text: ".jsonl"},
			}}},
			Note: "The graph is a file in patchbay's state folder, one for each copy of this connector.",
		},
		{
			ID: "sequential-thinking", Name: "Sequential thinking", Vendor: mcpProject, Category: "Productivity",
			Description: "Give the model a scratchpad for working through a problem in steps that it can revise.",
			Server:      launched("npx", "-y", "@modelcontextprotocol/server-sequential-thinking@2026.8.31"),
		},
		{
			ID: "notion", Name: "Notion", Vendor: "Notion", Category: "Productivity", OAuth: true,
			Description: "Search, read and write the pages and databases of your Notion workspace.",
			Server:      remote("https://mcp.notion.com/mcp"),
		},
		{
			ID: "linear", Name: "Linear", Vendor: "Linear", Category: "Productivity", OAuth: true,
			Description: "Find, file and update issues, projects and comments in Linear.",
			Server:      remote("https://mcp.linear.app/mcp"),
		},
		{
			ID: "sentry", Name: "Sentry", Vendor: "Sentry", Category: "Infra", OAuth: true,
			Description: "Look into errors, stack traces and releases that Sentry has recorded.",
			Server:      remote("https://mcp.sentry.dev/mcp"),
		},
		{
			ID: "stripe", Name: "Stripe", Vendor: "Stripe", Category: "Infra",
			Description: "Work with the customers, payments, invoices and subscriptions of a Stripe account.",
			Server:      remote("https://mcp.stripe.com"),
			Keys: []model.EntryKey{{
				Name: "STRIPE_SECRET_KEY", SignupURL: "https://dashboard.stripe.com/apikeys",
				Description: "A secret or restricted key. Begin with one from test mode.",
			}},
			Slots: bearer("STRIPE_SECRET_KEY"),
		},
		{
			ID: "supabase", Name: "Supabase", Vendor: "Supabase", Category: "Data", OAuth: true,
			Description: "Query the Postgres databases of your Supabase projects, and manage tables and migrations.",
			Server:      remote("https://mcp.supabase.com/mcp"),
		},
		{
			ID: "cloudflare-docs", Name: "Cloudflare docs", Vendor: "Cloudflare", Category: "Docs",
			Description: "Search the documentation of Workers and Cloudflare's other products.",
			Server:      remote("https://docs.mcp.cloudflare.com/mcp"),
		},
		{
			ID: "firecrawl", Name: "Firecrawl", Vendor: "Firecrawl", Category: "Search",
			Description: "Scrape a page, crawl a whole site or search the web, and get clean text back.",
			// Later versions need Node 22.
			Server: launched("npx", "-y", "firecrawl-mcp@3.22.2"),
			Keys: []model.EntryKey{{
				Name: "FIRECRAWL_API_KEY", SignupURL: "https://www.firecrawl.dev/app/api-keys", Description: "A Firecrawl API key.",
			}},
			Slots: keyed(model.InEnv, "FIRECRAWL_API_KEY", "FIRECRAWL_API_KEY"),
		},
		{
			ID: "exa", Name: "Exa", Vendor: "Exa", Category: "Search",
			Description: "Search the web and code by meaning, and read the pages found.",
			Server:      remote("https://mcp.exa.ai/mcp"),
			Keys: []model.EntryKey{{
				Name: "EXA_API_KEY", SignupURL: "https://dashboard.exa.ai/api-keys", Optional: true,
				Description: "Raises the rate limits.",
			}},
			Slots: keyed(model.InHeader, "x-api-key", "EXA_API_KEY"),
		},
		{
			ID: "brave-search", Name: "Brave Search", Vendor: "Brave", Category: "Search",
			Description: "Search the web, news, images and places in Brave's own index.",
			Server:      launched("npx", "-y", "@brave/brave-search-mcp-server@2.1.4"),
			Keys: []model.EntryKey{{
				Name: "BRAVE_API_KEY", SignupURL: "https://api-dashboard.search.brave.com/app/keys", Description: "A Brave Search API key.",
			}},
			Slots: keyed(model.InEnv, "BRAVE_API_KEY", "BRAVE_API_KEY"),
			Note:  "Its tools only search, but Brave does not mark them as reads: allow those that you want, such as brave_web_search.",
		},
		{
			ID: "figma", Name: "Figma", Vendor: "Figma", Category: "Design & media", OAuth: true,
			Description: "Read the frames, components and variables of a Figma design, to build from it.",
			Server:      remote("https://mcp.figma.com/mcp"),
		},
		{
			ID: "vercel", Name: "Vercel", Vendor: "Vercel", Category: "Infra", OAuth: true,
			Description: "Inspect the projects, deployments and logs of your Vercel team.",
			Server:      remote("https://mcp.vercel.com"),
		},
	}
	for i, entry := range entries {
		d := draft{entry}
		d.Verified, d.Keys, d.Slots = true, append([]model.EntryKey{}, entry.Keys...), nil
		if d.literal(entry.Server.Args...); entry.Server.URL != "" {
			d.Slots = append(d.Slots, model.Slot{Place: model.InURL, Value: []model.Piece{{Text: entry.Server.URL}}})
		}
		for name, value := range entry.Server.Env {
			d.Slots = append(d.Slots, model.Slot{Place: model.InEnv, Name: name, Value: []model.Piece{{Text: value}}})
		}
		d.Slots = append(d.Slots, entry.Slots...)
		entries[i] = withExample(d.Entry)
	}
	return entries
})

func remote(address string) model.Server { return model.Server{Transport: model.HTTP, URL: address} }

func launched(command string, args ...string) model.Server {
	return model.Server{Transport: model.Stdio, Command: command, Args: args, TimeoutMS: downloadTimeoutMS}
}

func keyed(place model.Place, name, key string) []model.Slot {
	return []model.Slot{{Place: place, Name: name, Value: []model.Piece{{Key: key}}}}
}

func bearer(key string) []model.Slot {
	return []model.Slot{{Place: model.InHeader, Name: "Authorization", Value: []model.Piece{{Text: "Bearer "}, {Key: key}}}}
}
