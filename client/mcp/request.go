package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
)

const maxRounds = 16

// Call runs a tool. Unless NotSent says otherwise, a call that failed may still have run.
func (s *Session) Call(ctx context.Context, call model.Call) (model.Result, error) {
	if s.listening != nil && s.config.Host.Notify == nil {
		// Some servers put their questions on that stream, and drop them while it is not open.
		s.firstCall.Do(func() { await(ctx, s.listening) })
	}
	arguments := call.Args
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	if bytes.ContainsRune(arguments, '\n') {
		// A line break would end the message on stdio.
		var compact bytes.Buffer
		if err := json.Compact(&compact, arguments); err != nil {
			return nil, model.Errorf(model.BadJSON, "the arguments are not valid JSON: %w", err)
		}
		arguments = compact.Bytes()
	}
	params := jsonrpc.NewObject(len(call.Tool)+len(arguments)+24).String("name", call.Tool).Raw("arguments", arguments).Close()
	result, err := s.Request(ctx, protocol.CallTool, params, call.Caller)
	if jsonrpc.CodeOf(err) == jsonrpc.HeaderMismatch {
		// The server refused the envelope because the tool's header marks have changed.
		if _, listErr := s.List(ctx, protocol.Tools); listErr == nil {
			result, err = s.Request(ctx, protocol.CallTool, params, call.Caller)
		}
	}
	if !NotSent(err) && (model.Is(err, model.TimedOut) || model.Is(err, model.Unreachable)) {
		failure := model.AsError(err)
		failure.Message += "; the call may have run, so check its effect before you repeat it"
		return nil, failure
	}
	return result, err
}

// Request sends any request, with params that hold no _meta, and answers the server's questions on the way.
// An error that the server itself gave is a *jsonrpc.Error.
func (s *Session) Request(ctx context.Context, method string, params json.RawMessage, caller model.Caller) (json.RawMessage, error) {
	if !s.modern() && caller.Round != nil && caller.Round.RequestState != nil {
		// A legacy server would take the request for a new one, and run it again.
		return nil, jsonrpc.Errorf(jsonrpc.InvalidParams, "the requestState has expired; the call that gave it may have run in part")
	}
	s.lowerLogLevel(ctx, caller.LogLevel)
	s.settleRoots(ctx, caller)
	r := request{method: method, params: params, revision: s.info.Protocol, caller: caller}
	if s.modern() {
		result, err := s.rounds(ctx, r)
		return result, s.config.Masker.Err(err)
	}
	result, err := s.exchange(ctx, r)
	return result, s.config.Masker.Err(err)
}

// rounds repeats a modern request with the input that the server asks for, until it is complete.
func (s *Session) rounds(ctx context.Context, r request) (json.RawMessage, error) {
	params, round := r.params, r.caller.Round
	for turn := range maxRounds {
		if round != nil && (round.InputResponses != nil || round.RequestState != nil) {
			r.params = jsonrpc.Extend(params, 0).Raw("inputResponses", round.InputResponses).Raw("requestState", round.RequestState).Close()
		}
		result, err := s.exchange(ctx, r)
		if inner, ok := errors.AsType[unsent](err); ok && turn > 0 {
			err = inner.error // an earlier round did reach the server
		}
		if err != nil || r.caller.Round != nil || !protocol.NeedsInput(result) {
			return result, err
		}
		responses := jsonrpc.NewObject(0)
		for key, asked := range jsonrpc.Members(jsonrpc.Get(result, "inputRequests")) {
			answer, err := s.ask(ctx, r.caller.Ask, jsonrpc.String(jsonrpc.Get(asked, "method")), jsonrpc.Get(asked, "params"))
			if err != nil {
				return nil, err
			}
			responses = responses.Raw(key, answer)
		}
		r.params, round = params, &model.Round{RequestState: jsonrpc.Get(result, "requestState")}
		if len(responses) > 1 {
			round.InputResponses = responses.Close()
		}
	}
	return nil, jsonrpc.Errorf(jsonrpc.InternalError, "the server still asked for input after %d rounds", maxRounds)
}

// lowerLogLevel makes a legacy server log at least as much as a caller wants. It has one level for all of them.
func (s *Session) lowerLogLevel(ctx context.Context, level string) {
	if level == "" || s.modern() {
		return
	}
	s.mu.Lock()
	lower := s.logLevel == "" || protocol.LevelRank(level) < protocol.LevelRank(s.logLevel)
	if lower {
		s.logLevel = level
	}
	s.mu.Unlock()
	if lower && s.offers("logging") {
		// A server that will not set its level can still serve the request.
		_, _ = s.exchange(ctx, request{method: protocol.SetLevel, params: member("level", level), revision: s.info.Protocol})
	}
}

func member(name, value string) json.RawMessage {
	return jsonrpc.NewObject(0).String(name, value).Close()
}
