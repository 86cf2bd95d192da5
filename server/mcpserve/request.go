package mcpserve

import (
	"context"
	"encoding/json"
	"errors"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

// request is one request of a client's, taken apart.
type request struct {
	client
	peer   *peer
	out    outlet
	id     json.RawMessage
	method string
	params json.RawMessage

	tool, arguments json.RawMessage // members of params
	progressToken   json.RawMessage
	meta            json.RawMessage // what is left of _meta for the server behind
	round           model.Round
}

// accept answers a request that changes the connection at once, so that the next message
// finds it changed. For any other it returns the work.
func (p *peer) accept(message jsonrpc.Message, out outlet) (work func()) {
	r := &request{client: *p.legacy.Load(), peer: p, out: out, id: message.ID, method: message.Method, params: message.Params}
	if err := r.parse(); err != nil {
		r.reply(nil, err)
		return nil
	}
	switch r.method {
	case protocol.Initialize, protocol.Ping, protocol.SetLevel, protocol.Discover:
		r.reply(r.answerNow())
		return nil
	}
	p.server.open(func() model.Host { return p.host(r.client) })
	return p.server.begin(r)
}

func (r *request) parse() error {
	var meta json.RawMessage
	for name, value := range jsonrpc.Members(r.params) {
		switch name {
		case "name":
			r.tool = value
		case "arguments":
			r.arguments = value
		case "_meta":
			meta = value
		case "inputResponses":
			r.round.InputResponses = value
		case "requestState":
			r.round.RequestState = value
		}
	}
	var stated client
	var rest jsonrpc.Object
	for name, value := range jsonrpc.Members(meta) {
		switch name {
		case "progressToken":
			r.progressToken = value
		case protocol.MetaVersion:
			stated.revision = jsonrpc.String(value)
		case protocol.MetaCapabilities:
			stated.capabilities = value
		case protocol.MetaClient:
			stated.name = jsonrpc.String(jsonrpc.Get(value, "name"))
		case protocol.MetaLogLevel:
			stated.logLevel = jsonrpc.String(value)
		default:
			if rest == nil {
				rest = jsonrpc.NewObject(len(meta))
			}
			rest = rest.Raw(name, value)
		}
	}
	if rest != nil {
		r.meta = rest.Close()
	}
	switch {
	case stated.revision == "" && r.method != protocol.Discover && r.method != protocol.Listen, protocol.IsLegacy(stated.revision):
		return nil
	case stated.revision != "" && !stated.modern():
		return unsupported(stated.revision)
	case stated.revision == "" || !jsonrpc.IsObject(stated.capabilities):
		return missingMeta()
	}
	stated.capabilities = relayable(stated.capabilities)
	r.client = stated
	return nil
}

func missingMeta() *jsonrpc.Error {
	return jsonrpc.Errorf(jsonrpc.InvalidParams, "params._meta needs %s and %s", protocol.MetaVersion, protocol.MetaCapabilities)
}

func unsupported(revision string) *jsonrpc.Error {
	err := jsonrpc.Errorf(jsonrpc.UnsupportedVersion, "protocol version %.40q is not supported", revision)
	err.Data = jsonrpc.NewObject(0).Raw("supported", model.JSON(protocol.Revisions)).String("requested", revision).Close()
	return err
}

// relayable leaves out the capability whose requests we do not pass on.
func relayable(capabilities json.RawMessage) json.RawMessage {
	if !jsonrpc.IsObject(capabilities) {
		return json.RawMessage("{}")
	}
	if jsonrpc.Find(capabilities, "tasks") != nil {
		capabilities = jsonrpc.Without(capabilities, "tasks")
	}
	const tasks = "io.modelcontextprotocol/tasks"
	if extensions := jsonrpc.Find(capabilities, "extensions"); jsonrpc.Get(extensions, tasks) != nil {
		capabilities = jsonrpc.Set(capabilities, "extensions", jsonrpc.Without(extensions, tasks))
	}
	return capabilities
}

// reply gives the client a result or an error, in the words of its revision.
func (r *request) reply(result json.RawMessage, err error) {
	if err == nil {
		r.out.finish(&jsonrpc.Message{ID: r.id, Result: r.adapt(result)})
		return
	}
	failure, isWire := errors.AsType[*jsonrpc.Error](err)
	switch {
	case isWire:
		failure = r.adaptError(failure)
	case model.Is(err, model.NotFound) && r.method == protocol.ReadResource:
		failure = jsonrpc.Errorf(jsonrpc.ResourceNotFound, "%s", model.Explain(err))
		failure.Data = jsonrpc.NewObject(0).Raw("uri", jsonrpc.Get(r.params, "uri")).Close()
		failure = r.adaptError(failure)
	case model.Is(err, model.NotFound):
		failure = jsonrpc.Errorf(jsonrpc.InvalidParams, "%s", model.Explain(err))
	case r.method == protocol.CallTool:
		// As a result, the failure reaches the model, which can tell the person.
		r.reply(model.ErrorResult(err), nil)
		return
	default:
		failure = jsonrpc.Errorf(jsonrpc.InternalError, "%s", model.Explain(err))
	}
	r.out.finish(&jsonrpc.Message{ID: r.id, Error: failure})
}

func (r *request) notify(ctx context.Context, method string, params json.RawMessage) {
	_ = r.out.send(ctx, jsonrpc.Message{Method: method, Params: params}.Encode()) // a client that is gone needs no news
}

// wantsLog reports whether a log message is at the client's level. A legacy client that set none gets all.
func (c client) wantsLog(params json.RawMessage) bool {
	return protocol.LevelRank(jsonrpc.String(jsonrpc.Get(params, "level"))) >= protocol.LevelRank(c.logLevel)
}
