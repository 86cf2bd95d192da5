package viewer

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/protocol"
	"patchbay/base/schema"
	"patchbay/core/org"
	"patchbay/core/pool"
	"patchbay/theme"
	"patchbay/ui"
	"patchbay/ui/card"
	"patchbay/views/flows"
	"patchbay/views/nav"
)

// server is what a viewer has more when its source is a connector.
type server struct {
	org  *org.Org
	id   string
	pool *pool.Pool

	member   *pool.Member // nil until the entry has been read
	stop     func()       // the start that is under way
	began    time.Time
	steps    card.Steps
	listed   *model.Step // the last step, held back until the tools that it counts can be shown with it
	up       bool
	err      error  // why it did not start
	warning  string // the latest
	heldBack string // says that a newer version waits for trust
	allowed  func(tool string) bool
	log      logView
	wire     wireView

	post                    func(func())
	mu                      sync.Mutex // guards what waits for the next frame
	lines                   []logLine
	messages                []wireMessage
	linesSeen, messagesSeen int
}

// Connector makes a viewer that starts a connector, and stops it on leaving.
func Connector(o *org.Org, id string) *Viewer {
	s := &server{org: o, id: id, pool: o.Pool(""), stop: func() {}}
	s.log.init()
	s.wire.init()
	v := New(Options{Title: id, Note: s.note, Close: s.pool.Close})
	v.server, s.post = s, v.Post
	return v
}

func (s *server) note(tool model.Tool) string {
	if s.allowed(tool.Name) {
		return ""
	}
	return theme.Stopped + " Only you can call it, not agents."
}

func (v *Viewer) failed() bool { return v.server != nil && v.server.err != nil }

func (v *Viewer) restart() {
	if !slices.ContainsFunc(v.calls.all, (*call).Running) {
		v.start()
		return
	}
	v.Confirm("Restart "+v.server.id+"?", "The calls that are running are cut off.", "Restart", v.start)
}

// start reads the entry afresh, since it may just have been mended, and brings its server up.
func (v *Viewer) start() {
	s := v.server
	s.stop()
	previous := s.member
	s.steps, s.listed, s.up, s.err, s.warning, s.began = card.Steps{}, nil, false, nil, "", time.Now()
	var heldBack string
	s.stop = nav.Do(v, func(context.Context) (connector model.Connector, err error) {
		if previous != nil {
			previous.Close()
		}
		connector, heldBack, err = s.org.Approved(s.id)
		return connector, err
	}, func(connector model.Connector, err error) {
		if s.heldBack = ""; err != nil {
			v.started(err)
			return
		}
		s.heldBack = heldBack
		member := s.pool.Add(connector, v.observer())
		s.member, v.Source, s.allowed = member, member, connector.Server.Tools.Matcher()
		s.stop = nav.Do(v, func(ctx context.Context) (struct{}, error) { return struct{}{}, member.Start(ctx) },
			func(_ struct{}, err error) { v.started(err) })
	})
}

func (v *Viewer) started(err error) {
	s := v.server
	if err != nil {
		s.listed, s.up, s.err = nil, false, err
		s.steps.Fail(err)
		v.showPane(cardsPane)
		return
	}
	v.loadLists() // again, now that the prompts and resources are there too
}

func (v *Viewer) loadLists() {
	s, member := v.server, v.server.member
	nav.Load(v, func(ctx context.Context) (lists [kinds][]item, err error) {
		listed, err := member.Tools(ctx)
		lists[tools] = toolItems(listed)
		lists[resources] = otherItems(resources, member.Known(protocol.Resources), member.Known(protocol.Templates))
		lists[prompts] = otherItems(prompts, member.Known(protocol.Prompts))
		return lists, err
	}, func(lists [kinds][]item, err error) {
		if s.listed != nil {
			s.steps.Update(*s.listed)
			s.listed, s.up = nil, true
		}
		first := len(v.lists[tools].Items()) == 0
		for k, items := range lists {
			v.setItems(kind(k), items)
		}
		if v.lists[tools].Err = err; first && member.Connector().Server.Command == model.SelfCommand {
			v.demonstrate()
		}
	})
}

// demonstrate shows a newcomer a live card. Only our own connector's reads are known to be harmless.
func (v *Viewer) demonstrate() {
	for _, it := range v.lists[tools].Items() {
		if missing, _ := schema.Parse(it.schema()).Mismatches(nil); it.Read && missing == nil {
			v.lists[tools].Select(it.id())
			v.run(it, json.RawMessage("{}"))
			return
		}
	}
}

func (v *Viewer) observer() model.Observer {
	s := v.server
	// A server that has been replaced may still have something to say.
	began := s.began
	post := func(do func()) {
		v.Post(func() {
			if s.began.Equal(began) {
				do()
			}
		})
	}
	warn := func(text string) {
		s.addLine(theme.Warn, text)
		post(func() { s.warning = text })
	}
	return model.Observer{
		Step: func(step model.Step) {
			post(func() {
				if step.Kind == model.StepTools && step.Done && step.Err == nil {
					s.listed = &step
					v.loadLists()
				} else if s.steps.Update(step); step.Kind == model.StepKeys {
					s.warning = ""
				}
			})
		},
		Stderr:  func(line string) { s.addLine(theme.Plain, line) },
		Wire:    s.addMessage,
		Warning: warn,
		Exited:  func(err error) { warn(err.Error() + "; the next call starts it again") },
		Changed: func() {
			post(func() {
				if s.up || s.listed != nil {
					v.loadLists()
				}
			})
		},
		Notice: func(method string, params json.RawMessage) {
			if method == protocol.Log {
				s.logMessage(params)
			}
		},
	}
}

func (s *server) logMessage(params json.RawMessage) {
	s.addLine(theme.Info, jsonrpc.String(jsonrpc.Get(params, "level"))+": "+schema.Text(jsonrpc.Get(params, "data")))
}

func (s *server) header(width int) string {
	rows := s.steps.Render(width)
	if s.up {
		info := s.member.Info()
		name := theme.Muted.Render(plain.Line(info.Name + " " + info.Version))
		if last := len(rows) - 1; ui.Width(rows[last]+name)+3 <= width {
			rows[last] = ui.Spread(rows[last], name, width)
		}
	}
	if s.heldBack != "" {
		rows = append(rows, ui.Hang(theme.Attention("")+" ", theme.Warn.Render(plain.Line(s.heldBack)), width))
	}
	if s.warning != "" {
		rows = append(rows, plain.Cut(theme.Attention(plain.Line(s.warning[:min(len(s.warning), longestLine)])), width))
	}
	return strings.Join(rows, "\n")
}

// lastWords is the newest line of this start's log, and until there is one what is being started.
func (s *server) lastWords() string {
	if last := len(s.log.lines) - 1; last >= 0 && s.log.lines[last].at.After(s.began) {
		return s.log.lines[last].text
	}
	if s.member == nil {
		return ""
	}
	return flows.CommandLine(s.member.Connector())
}

// fixKey mends a failure, and then starts the server again.
func (v *Viewer) fixKey(name string, err error) ui.Key {
	key := flows.Fix(v, v.server.org, v.server.id, err, v.start)
	key.Names = []string{name}
	return key
}

// Refresh implements nav.Screen. A change of the tools list shows at once; any other takes a restart.
func (v *Viewer) Refresh() {
	s := v.server
	if s == nil || !s.up {
		return
	}
	nav.Do(v, func(context.Context) (model.Connector, error) { return s.org.Connector(s.id) }, func(c model.Connector, err error) {
		if err == nil {
			s.allowed, v.drawn.about = c.Server.Tools.Matcher(), aboutCache{}
		}
	})
}

// failureView drops the oldest lines of stderr before it would lose the fix and its key.
func (v *Viewer) failureView(width, height int) string {
	failure := model.AsError(v.server.err)
	fix := v.fixKey("enter", failure)
	keys := ui.Hint(fix.Label(), fix.Help) + "   " + ui.Hint("r", "try again") + "   " + ui.Hint("v", "log and wire")
	for {
		body := ui.Sections(ui.Problem(failure, width-4), keys)
		_, rest, _ := strings.Cut(failure.Stderr, "\n")
		if ui.Height(body)+2 <= height || failure.Stderr == "" {
			box := ui.Box{Title: theme.Bad.Render(plain.Line(v.server.id) + " did not start")}
			return box.Render(body, width, min(ui.Height(body)+2, height))
		}
		failure.Stderr = rest
	}
}

func (v *Viewer) openServerInfo() {
	info := v.server.member.Info()
	text := new(card.Text).Add(theme.Info, flows.CommandLine(v.server.member.Connector())).Add(theme.Plain, "")
	if info.Instructions != "" {
		text.Add(theme.Heading, "Instructions for agents").Add(theme.Plain, info.Instructions).Add(theme.Plain, "")
	}
	v.openText(info.Name, info.Version+theme.Separator+info.Protocol, text.Add(theme.Heading, "Capabilities").AddJSON(string(info.Capabilities)))
}
