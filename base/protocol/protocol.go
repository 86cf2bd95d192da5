// Package protocol holds the words of MCP that both our client and our server use.
package protocol

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"

	"patchbay/base/jsonrpc"
)

// The revisions that change what we do. Revisions compare as text.
const (
	Modern       = "2026-07-28" // stateless; every earlier one opens with initialize
	LatestLegacy = "2025-11-25"
	WithLinks    = "2025-06-18" // brings resource_link
	WithAudio    = "2025-03-26"
	First        = "2024-11-05"
)

// Revisions lists all that we speak, newest first.
var Revisions = []string{Modern, LatestLegacy, WithLinks, WithAudio, First}

// IsLegacy reports whether revision is one of ours that opens with initialize.
func IsLegacy(revision string) bool { return slices.Contains(Revisions[1:], revision) }

// The methods.
const (
	Initialize   = "initialize"
	Discover     = "server/discover"
	Ping         = "ping"
	ListTools    = "tools/list"
	CallTool     = "tools/call"
	GetPrompt    = "prompts/get"
	ReadResource = "resources/read"
	Subscribe    = "resources/subscribe"
	Unsubscribe  = "resources/unsubscribe"
	Complete     = "completion/complete"
	SetLevel     = "logging/setLevel"
	Listen       = "subscriptions/listen"
	Elicit       = "elicitation/create"
	Sample       = "sampling/createMessage"
	ListRoots    = "roots/list"

	Initialized      = "notifications/initialized"
	Cancelled        = "notifications/cancelled"
	Progress         = "notifications/progress"
	Log              = "notifications/message"
	Acknowledged     = "notifications/subscriptions/acknowledged"
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
	RootsChanged     = "notifications/roots/list_changed"
)

// The members of _meta that the modern revision defines.
const (
	metaPrefix       = "io.modelcontextprotocol/"
	MetaVersion      = metaPrefix + "protocolVersion"
	MetaCapabilities = metaPrefix + "clientCapabilities"
	MetaClient       = metaPrefix + "clientInfo"
	MetaServer       = metaPrefix + "serverInfo"
	MetaLogLevel     = metaPrefix + "logLevel"
	MetaSubscription = metaPrefix + "subscriptionId"
)

// The headers of Streamable HTTP.
const (
	HeaderVersion = "Mcp-Protocol-Version"
	HeaderSession = "Mcp-Session-Id"
	HeaderMethod  = "Mcp-Method"
	HeaderName    = "Mcp-Name"
	HeaderParam   = "Mcp-Param-"
)

// List describes one of the four paged lists that a server offers.
type List struct {
	Method     string
	Member     string // of the result
	Key        string // the member that identifies an item
	Capability string
	Changed    string // the notification that outdates it
}

// The lists.
var (
	Tools     = List{ListTools, "tools", "name", "tools", ToolsChanged}
	Prompts   = List{"prompts/list", "prompts", "name", "prompts", PromptsChanged}
	Resources = List{"resources/list", "resources", "uri", "resources", ResourcesChanged}
	Templates = List{"resources/templates/list", "resourceTemplates", "uriTemplate", "resources", ResourcesChanged}
	Lists     = []List{Tools, Prompts, Resources, Templates}
)

// LevelRank orders log levels from debug upward. An unknown level is -1.
func LevelRank(level string) int {
	return slices.Index([]string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}, level)
}

// CanAnswer reports whether a client with these capabilities takes this request from a server.
func CanAnswer(capabilities []byte, method string, params []byte) bool {
	name, _, _ := strings.Cut(method, "/")
	capability := jsonrpc.Get(capabilities, name)
	if method != Elicit || capability == nil {
		return capability != nil
	}
	takesURL := jsonrpc.Get(capability, "url") != nil
	if jsonrpc.String(jsonrpc.Get(params, "mode")) == "url" {
		return takesURL
	}
	return !takesURL || jsonrpc.Get(capability, "form") != nil
}

// RoutingName is what the Mcp-Name header of a modern request must say, if the method has one.
func RoutingName(method string, params []byte) (name string, ok bool) {
	switch method {
	case CallTool, GetPrompt:
		return jsonrpc.String(jsonrpc.Get(params, "name")), true
	case ReadResource:
		return jsonrpc.String(jsonrpc.Get(params, "uri")), true
	}
	return "", false
}

const wrapStart, wrapEnd = "=?base64?", "?="

// EncodeHeader wraps a value that would not survive in an HTTP header as it is.
func EncodeHeader(value string) string {
	_, wrapped := unwrap(value)
	if wrapped || value != strings.TrimSpace(value) || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
		return wrapStart + base64.StdEncoding.EncodeToString([]byte(value)) + wrapEnd
	}
	return value
}

// DecodeHeader undoes EncodeHeader. It reports false for a broken wrapping.
func DecodeHeader(header string) (string, bool) {
	encoded, wrapped := unwrap(header)
	if !wrapped {
		return header, true
	}
	value, err := base64.StdEncoding.DecodeString(encoded)
	return string(value), err == nil
}

func unwrap(value string) (string, bool) {
	value, starts := strings.CutPrefix(value, wrapStart)
	value, ends := strings.CutSuffix(value, wrapEnd)
	return value, starts && ends
}

// InputRequired is the resultType of a modern result that asks for input in place of an answer.
const InputRequired = "input_required"

// NeedsInput reports whether a result is of that type.
func NeedsInput(result []byte) bool {
	return bytes.Contains(result, []byte(InputRequired)) && jsonrpc.String(jsonrpc.Get(result, "resultType")) == InputRequired
}
