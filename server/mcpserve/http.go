package mcpserve

import (
	"crypto/rand"
	"mime"
	"net/http"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/base/web"
)

// maxSessions bounds the legacy sessions. Past it the least used one ends, and its client opens a new one.
const maxSessions = 1000

// ServeHTTP speaks Streamable HTTP. Checking who may call, and from where, is the job of the handlers around it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := newHTTPOutlet(w)
	defer out.close()
	sessionID := r.Header.Get(protocol.HeaderSession)
	session := s.session(sessionID)
	switch stateless := r.Header.Get(protocol.HeaderVersion) == protocol.Modern; {
	case sessionID != "" && session == nil && !stateless:
		out.refuse(http.StatusNotFound, nil, jsonrpc.Errorf(jsonrpc.InvalidRequest, "the session has ended: initialize again"))
	case r.Method == http.MethodPost:
		s.post(r, session, out)
	case r.Method == http.MethodGet && session != nil:
		// In this order, a client that has its response misses no notice.
		s.tune(&session.notices, out)
		out.open()
		out.wait(r.Context(), s.life)
		if session.notices.outlet() == outlet(out) {
			s.tune(&session.notices, nil)
		}
	case r.Method == http.MethodDelete && session != nil:
		s.endSession(sessionID)
		out.settle(http.StatusNoContent, nil)
	default:
		w.Header().Set("Allow", http.MethodPost)
		out.refuse(http.StatusMethodNotAllowed, nil, jsonrpc.Errorf(jsonrpc.InvalidRequest, "send MCP messages with POST"))
	}
}

func (s *Server) post(r *http.Request, p *peer, out *httpOutlet) {
	// A web page can send other types across origins without asking first.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		out.refuse(http.StatusUnsupportedMediaType, nil, jsonrpc.Errorf(jsonrpc.InvalidRequest, "the Content-Type must be application/json"))
		return
	}
	body, err := web.ReadSized(r.Body, r.ContentLength, model.MaxMessageBytes)
	if err != nil {
		status := http.StatusBadRequest
		if model.Is(err, model.TooLarge) {
			status = http.StatusRequestEntityTooLarge
		}
		out.refuse(status, nil, jsonrpc.Errorf(jsonrpc.InvalidRequest, "%v", err))
		return
	}
	hasSession := p != nil
	if !hasSession {
		p = s.newPeer(true)
		defer s.forget(&p.notices)
		if revision := r.Header.Get(protocol.HeaderVersion); protocol.IsLegacy(revision) {
			p.legacy.Store(&client{revision: revision, capabilities: emptyObject})
		}
	}
	if _, isBatch := jsonrpc.Batch(body); isBatch {
		p.receive(body, out)
		out.wait(r.Context(), s.life)
		return
	}

	message, problem := jsonrpc.Parse(body)
	if problem == nil && message.Method != "" {
		out.modern, problem = s.checkHeaders(r, message)
	}
	if problem != nil {
		p.answered(jsonrpc.Message{ID: message.ID, Error: problem})
		out.refuse(http.StatusBadRequest, message.ID, problem)
		return
	}
	if message.Method == protocol.Initialize && !out.modern {
		p = s.newPeer(true)
		out.w.Header().Set(protocol.HeaderSession, s.addSession(p))
	}
	work := p.handle(message, nil, out)
	if !hasSession {
		defer p.cancel(everyFlow) // with no session, hanging up is the only way to cancel
	}
	if work != nil {
		// The request may be answered before its work ends, and must end when the handlers around us say so.
		s.do(work)
	}
	out.wait(r.Context(), s.life)
}

func (s *Server) session(id string) *peer {
	if id == "" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.sessions[id]
	if p != nil {
		p.usedAt = time.Now()
	}
	return p
}

func (s *Server) addSession(p *peer) string {
	id, oldest := rand.Text(), ""
	s.mu.Lock()
	if len(s.sessions) >= maxSessions {
		for other, session := range s.sessions {
			if oldest == "" || session.usedAt.Before(s.sessions[oldest].usedAt) {
				oldest = other
			}
		}
	}
	s.sessions[id], p.usedAt = p, time.Now()
	s.mu.Unlock()
	s.endSession(oldest)
	return id
}

func (s *Server) endSession(id string) {
	s.mu.Lock()
	p := s.sessions[id]
	delete(s.sessions, id)
	s.mu.Unlock()
	if p == nil {
		return
	}
	if stream := p.notices.outlet(); stream != nil {
		stream.finish(nil)
	}
	p.leave()
}
