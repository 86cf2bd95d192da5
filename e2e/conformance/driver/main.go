// Command driver is the client that the MCP conformance suite runs. It only says what each scenario
// asks for and plays the person: connecting, calling and signing in are patchbay's own code.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"

	"patchbay/base/home"
	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/base/schema"
	"patchbay/core/auth"
	"patchbay/core/org"
	"patchbay/core/pool"
)

// maxSignIns is how often the person signs in before giving up.
const maxSignIns = 3

// given is what the suite passes to some scenarios.
type given struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	PrivateKey   string `json:"private_key_pem"`
	ToolCalls    []struct {
		Name      string
		Arguments json.RawMessage
	}
}

func main() {
	if err := run(context.Background(), os.Getenv("MCP_CONFORMANCE_SCENARIO"), os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, model.Explain(err))
		os.Exit(1)
	}
}

func run(ctx context.Context, scenario, url string) error {
	var g given
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &g)
	root, err := os.MkdirTemp("", "driver")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	o, err := org.Open(ctx, org.Options{Home: home.At(root)})
	if err != nil {
		return err
	}
	p := o.Pool(root)
	defer p.Close()
	c := model.Connector{ID: "suite", Server: model.Server{Transport: model.HTTP, URL: url}}
	server := p.Add(c, model.Observer{})
	for signIns := 0; ; signIns++ {
		err := play(ctx, scenario, g, server)
		if !model.Is(err, model.NeedsSignIn) || signIns == maxSignIns {
			return err
		}
		if err := signIn(ctx, o, c, scenario, g); err != nil {
			return err
		}
	}
}

func signIn(ctx context.Context, o *org.Org, c model.Connector, scenario string, g given) error {
	options := auth.Options{NoBrowser: true, Waiting: func(visit auth.Visit) { go browse(visit.URL) }}
	options.Setup = auth.Setup{
		ClientID:    g.ClientID,
		MetadataURL: "https://conformance-test.local/client-metadata.json",
		Unattended:  strings.Contains(scenario, "client-credentials"),
	}
	const key = "CLIENT_PROOF"
	if g.ClientSecret != "" {
		options.SecretKey = key
	} else if g.PrivateKey != "" {
		options.SigningKey = key
	}
	if err := os.Setenv(key, g.ClientSecret+g.PrivateKey); err != nil {
		return err
	}
	_, err := o.Auth.Login(ctx, c, options)
	return err
}

func browse(address string) {
	if response, err := http.Get(address); err == nil {
		response.Body.Close()
	}
}

// play does what a scenario wants of a client once it has connected.
func play(ctx context.Context, scenario string, g given, server *pool.Member) error {
	if err := server.Start(ctx); err != nil {
		return err
	}
	tools, err := server.Tools(ctx)
	person := model.Person(nil, acceptDefaults)
	call := func(tool, args string) {
		if err == nil {
			_, err = server.Call(ctx, model.Call{Tool: tool, Args: json.RawMessage(args), Caller: person})
		}
	}
	useFirst := func(list protocol.List, method, member string) {
		var items []json.RawMessage
		if err == nil {
			items, err = server.List(ctx, list)
		}
		if len(items) > 0 {
			_, err = server.Request(ctx, method, jsonrpc.Set([]byte("{}"), member, jsonrpc.Get(items[0], member)), person)
		}
	}
	switch scenario {
	case "tools_call":
		call("add_numbers", `{"a":2,"b":3}`)
	case "sse-retry":
		call("test_reconnection", "{}")
	case "elicitation-sep1034-client-defaults":
		call("test_client_elicitation_defaults", "{}")
	case "sep-2322-client-request-state":
		for _, tool := range []string{"echo_state", "no_state", "unrelated", "no_result_type"} {
			call("test_mrtr_"+tool, "{}")
		}
	case "http-standard-headers":
		call(tools[0].Name, "{}")
		useFirst(protocol.Resources, protocol.ReadResource, "uri")
		useFirst(protocol.Prompts, protocol.GetPrompt, "name")
	case "http-custom-headers":
		for _, wanted := range g.ToolCalls {
			call(wanted.Name, string(wanted.Arguments))
		}
	case "http-invalid-tool-headers":
		for _, tool := range tools {
			call(tool.Name, `{"region":"us-west1"}`)
		}
	case "json-schema-2020-12-preservation":
		for _, tool := range tools {
			if tool.Name == "json_schema_2020_12_tool" {
				call("json_schema_echo", `{"schema":`+string(tool.InputSchema())+`}`)
			}
		}
	default:
		if strings.HasPrefix(scenario, "auth/") {
			call("test-tool", "{}")
		}
	}
	return err
}

// acceptDefaults submits a form as it opens, and ticks a box that has no default.
func acceptDefaults(_ context.Context, question model.Elicitation) (model.Elicited, error) {
	content := json.RawMessage("{}")
	for _, field := range schema.Parse(question.Schema).Properties() {
		if field.Default != nil {
			content = jsonrpc.Set(content, field.Name, field.Default)
		} else if field.Kind == schema.Boolean {
			content = jsonrpc.Set(content, field.Name, json.RawMessage("true"))
		}
	}
	return model.Elicited{Reply: model.Accept, Content: content}, nil
}
