package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/base/redact"
)

const (
	// probePatience is how long server/discover may go unanswered before initialize is sent after it.
	probePatience = 2 * time.Second
	// wakePatience is for an HTTP server that has not begun its response, as on a cold start.
	// One that speaks both eras would take an initialize, and be held to the older one from then on.
	wakePatience = 10 * time.Second
)

var errLegacyOnly = errors.New("the server does not speak the stateless revision")

// Open starts or reaches a server and settles the protocol revision, within config.Timeout.
func Open(ctx context.Context, config Config) (*Session, error) {
	config.Timeout = cmp.Or(config.Timeout, model.Server{}.Timeout())
	config.Masker = cmp.Or(config.Masker, new(redact.Masker))
	if len(config.Host.Capabilities) == 0 {
		config.Host.Capabilities = json.RawMessage(`{"elicitation":{"form":{},"url":{}}}`)
	}
	if config.Host.AwaitRoom == nil {
		config.Host.AwaitRoom = func(context.Context) {}
	}
	if config.Started == nil {
		config.Started = func() {}
	}
	config.Started = sync.OnceFunc(config.Started)

	ctx, cancel := context.WithTimeoutCause(ctx, config.Timeout, timedOut(config.Timeout))
	defer cancel()
	s, err := open(ctx, config)
	if errors.Is(err, errExited) && !config.Host.Legacy {
		// Some older servers exit on any first message but initialize.
		config.Host.Legacy = true
		s, err = open(ctx, config)
	}
	return s, config.Masker.Err(err)
}

func open(ctx context.Context, config Config) (*Session, error) {
	s := newSession(config)
	if config.Command == nil {
		s.link = newHTTPLink(s)
	} else if err := s.spawn(); err != nil {
		return nil, err
	}
	info, err := s.negotiate(ctx)
	if err != nil {
		if model.Is(err, model.TimedOut) || config.Command != nil && turnedDown(err) {
			err = s.link.explain(model.AsError(err))
		}
		s.Close()
		return nil, err
	}
	s.info = info
	s.opened.Store(true)
	s.watch(ctx)
	return s, nil
}

type opening struct {
	info model.ServerInfo
	err  error
}

// negotiate tries one era, and the other when the server turns the first down.
func (s *Session) negotiate(ctx context.Context) (model.ServerInfo, error) {
	if s.config.Host.Legacy {
		info, err := s.initialize(ctx)
		if turnedDown(err) {
			if info, err := s.discover(ctx); err == nil {
				return info, nil
			}
		}
		return info, err
	}

	probeCtx, dropProbe := context.WithCancel(ctx)
	defer dropProbe()
	patience := time.NewTimer(min(wakePatience, s.config.Timeout/3))
	delivered := func() { patience.Reset(min(probePatience, s.config.Timeout/3)) }
	if s.config.Command != nil {
		delivered()
	}
	probeCtx = httptrace.WithClientTrace(probeCtx, &httptrace.ClientTrace{GotFirstResponseByte: delivered})
	probe := make(chan opening, 1)
	go func() {
		info, err := s.discover(probeCtx)
		probe <- opening{info, err}
	}()
	select {
	case found := <-probe:
		if !turnedDown(found.err) {
			return found.info, found.err
		}
		return s.initialize(ctx)
	case <-patience.C:
	}
	// Silence is a server that ignores the probe, or one that is still being downloaded.
	info, err := s.initialize(ctx)
	if turnedDown(err) {
		if late := <-probe; late.err == nil {
			return late.info, nil
		}
	}
	return info, err
}

// turnedDown reports whether the server answered, but not with what was asked for.
func turnedDown(err error) bool {
	return jsonrpc.CodeOf(err) != 0 || statusOf(err) != 0 || errors.Is(err, errLegacyOnly) || errors.Is(err, errNoAnswer)
}

func (s *Session) discover(ctx context.Context) (model.ServerInfo, error) {
	probe := request{method: protocol.Discover, revision: protocol.Modern, untimed: true}
	result, err := s.exchange(ctx, probe)
	supported := jsonrpc.Get(result, "supportedVersions")
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.UnsupportedVersion {
		supported = jsonrpc.Get(refusal.Data, "supported")
	}
	var revisions []string
	_ = json.Unmarshal(supported, &revisions)
	switch {
	case len(revisions) > 0 && !slices.Contains(revisions, protocol.Modern) && !slices.ContainsFunc(revisions, protocol.IsLegacy):
		return model.ServerInfo{}, unknownRevision(strings.Join(revisions, ", "))
	case !slices.Contains(revisions, protocol.Modern):
		return model.ServerInfo{}, cmp.Or(err, errLegacyOnly)
	case err != nil:
		// The refusal names our own revision, so it was about something that passes.
		result, err = s.exchange(ctx, probe)
	}
	identity := jsonrpc.Get(result, "_meta", protocol.MetaServer)
	return serverInfo(protocol.Modern, result, identity), err
}

func (s *Session) initialize(ctx context.Context) (model.ServerInfo, error) {
	params := jsonrpc.NewObject(256).String("protocolVersion", protocol.LatestLegacy).
		Raw("capabilities", s.capabilities(model.Caller{})).Raw("clientInfo", clientInfo()).Close()
	hello := request{method: protocol.Initialize, params: params, untimed: true}
	result, err := s.exchange(ctx, hello)
	switch statusOf(err) {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed:
		if s.link.(*httpLink).openEventStream(ctx) {
			result, err = s.exchange(ctx, hello)
		}
	}
	if err != nil {
		return model.ServerInfo{}, err
	}
	revision := jsonrpc.String(jsonrpc.Get(result, "protocolVersion"))
	if !protocol.IsLegacy(revision) {
		return model.ServerInfo{}, unknownRevision(cmp.Or(revision, "(none)"))
	}
	err = s.post(ctx, revision, jsonrpc.Message{Method: protocol.Initialized})
	return serverInfo(revision, result, jsonrpc.Get(result, "serverInfo")), err
}

func serverInfo(revision string, result, identity json.RawMessage) model.ServerInfo {
	return model.ServerInfo{
		Name:         jsonrpc.String(jsonrpc.Get(identity, "name")),
		Version:      jsonrpc.String(jsonrpc.Get(identity, "version")),
		Protocol:     revision,
		Instructions: jsonrpc.String(jsonrpc.Get(result, "instructions")),
		Capabilities: jsonrpc.Get(result, "capabilities"),
	}
}

var clientInfo = sync.OnceValue(func() json.RawMessage {
	return jsonrpc.NewObject(48).String("name", "patchbay").String("version", model.Version).Close()
})

func unknownRevision(theirs string) error {
	return model.Errorf(model.StartFailed, "it speaks protocol %.100s, and patchbay speaks %s", theirs, strings.Join(protocol.Revisions, ", ")).
		WithFix("update the server, or patchbay")
}
