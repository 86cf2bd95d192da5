// Command testserver is a small, instant MCP server on stdio that misbehaves on request.
// It shares no code with patchbay, so that it cannot share a fault with it.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"
)

var (
	revision   = flag.String("protocol", "2025-11-25", "the revision to answer with; 2026-07-28 makes the server stateless")
	onProbe    = flag.String("probe", "refuse", "what a legacy server does at server/discover: refuse, ignore or exit")
	delay      = flag.Duration("delay", 0, "how long to print `fetching` and sleep before reading")
	banner     = flag.Bool("banner", false, "print lines that are not MCP on stdout first")
	stubborn   = flag.Bool("stubborn", false, "ignore SIGTERM and the end of stdin")
	pidFile    = flag.String("pids", "", "append this process's id and its parent's to a file")
	logFile    = flag.String("log", "", "append each message received to a file")
	fillers    = flag.Int("tools", 0, "offer echo, big and fillers up to this many tools, in place of the usual ones")
	extraNames = flag.String("names", "", "comma-separated names of more tools, which answer with their name")
	pageSize   = flag.Int("page", 0, "tools on a page; 0 is all")
	library    = flag.Bool("library", false, "offer prompts and resources too")
	restless   = flag.Bool("restless", false, "say that the tools have changed at each listing, and date each list of resources")
	extraTool  = flag.String("tool", "", "the whole definition of one more tool")
)

const modern = "2026-07-28"

type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params params          `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

type params struct {
	Name           string                     `json:"name"`
	URI            string                     `json:"uri"`
	Cursor         string                     `json:"cursor"`
	Arguments      json.RawMessage            `json:"arguments"`
	Meta           map[string]json.RawMessage `json:"_meta"`
	InputResponses json.RawMessage            `json:"inputResponses"`
}

var (
	writing sync.Mutex
	line    []byte
	asked   sync.Map // by id: chan message
)

func write(parts ...string) {
	writing.Lock()
	defer writing.Unlock()
	line = line[:0]
	for _, part := range parts {
		line = append(line, part...)
	}
	line = append(line, '\n')
	_, _ = os.Stdout.Write(line)
}

// reply sends a result, given as an object's members.
func reply(m message, members string) {
	tail := ""
	if *revision == modern {
		if tail = `,"resultType":"complete"`; members == "" {
			tail = tail[1:]
		}
	}
	write(`{"jsonrpc":"2.0","id":`, string(m.ID), `,"result":{`, members, tail, `}}`)
}

func refuse(m message, code int, text string) {
	write(`{"jsonrpc":"2.0","id":`, string(m.ID), `,"error":{"code":`, strconv.Itoa(code), `,"message":`, quote(text), `}}`)
}

func notify(method, params string) {
	write(`{"jsonrpc":"2.0","method":"`, method, `","params":`, params, `}`)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func appendTo(path, text string) {
	if path == "" {
		return
	}
	if file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = file.WriteString(text)
		_ = file.Close()
	}
}

func main() {
	flag.Parse()
	if *stubborn {
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(10 * time.Minute)
	}
	appendTo(*pidFile, fmt.Sprintln(os.Getpid(), os.Getppid()))
	if *banner {
		fmt.Print("demo 1.0 ready\n\n{\"ok\":1}\n")
	}
	if *delay > 0 {
		fmt.Fprintln(os.Stderr, "fetching")
		time.Sleep(*delay)
	}
	defineTools()
	for in := bufio.NewReaderSize(os.Stdin, 64<<10); ; {
		data, err := in.ReadBytes('\n')
		if err != nil {
			return
		}
		appendTo(*logFile, string(data))
		var m message
		if json.Unmarshal(data, &m) != nil {
			continue
		}
		if m.Method == "" {
			if answer, open := asked.LoadAndDelete(string(m.ID)); open {
				answer.(chan message) <- m
			}
		} else if m.ID != nil {
			serve(m)
		}
	}
}

func serve(m message) {
	capabilities := `"capabilities":{"tools":{"listChanged":true}}`
	if *library {
		capabilities = `"capabilities":{"tools":{"listChanged":true},"prompts":{},"resources":{"subscribe":true},"logging":{},"completions":{}}`
	}
	switch stateless := *revision == modern; {
	case m.Method == "server/discover" && stateless:
		reply(m, `"supportedVersions":["`+modern+`"],"ttlMs":0,"cacheScope":"public",`+capabilities)
	case m.Method == "server/discover" && *onProbe == "exit":
		os.Exit(1)
	case m.Method == "server/discover" && *onProbe == "ignore":
	case stateless && m.Params.Meta["io.modelcontextprotocol/protocolVersion"] == nil:
		refuse(m, -32602, "this server is stateless")
	case m.Method == "initialize":
		reply(m, `"protocolVersion":"`+*revision+`","serverInfo":{"name":"testserver","version":"1"},`+capabilities)
	case m.Method == "subscriptions/listen":
		notify("notifications/subscriptions/acknowledged", `{"notifications":{},"_meta":{"io.modelcontextprotocol/subscriptionId":`+string(m.ID)+`}}`)
	case m.Method == "tools/list":
		reply(m, listTools(m.Params.Cursor))
		if *restless {
			notify("notifications/tools/list_changed", "{}")
		}
	case m.Method == "resources/list" && *restless:
		reply(m, `"resources":[{"uri":"test://status","name":"status","size":null,"description":`+quote(time.Now().String())+`}]`)
	case m.Method == "tools/call":
		call(m)
	case *library && libraryAnswers[m.Method] != nil:
		reply(m, libraryAnswers[m.Method](m.Params))
	default:
		refuse(m, -32601, "no such method")
	}
}

func fixed(members string) func(params) string { return func(params) string { return members } }

var libraryAnswers = map[string]func(params) string{
	"prompts/list":             fixed(`"prompts":[{"name":"greet"}]`),
	"resources/list":           fixed(`"resources":[{"uri":"test://status","name":"status"}]`),
	"resources/templates/list": fixed(`"resourceTemplates":[{"uriTemplate":"test://item/{id}","name":"item"}]`),
	"resources/subscribe":      fixed(""),
	"resources/unsubscribe":    fixed(""),
	"logging/setLevel":         fixed(""),
	"completion/complete":      fixed(`"completion":{"values":["one"]}`),
	"prompts/get": func(p params) string {
		return `"messages":[{"role":"user","content":{"type":"text","text":` + quote(p.Name) + `}}]`
	},
	"resources/read": func(p params) string {
		return `"contents":[{"uri":` + quote(p.URI) + `,"text":` + quote(os.Getenv("LABEL")) + `}]`
	},
}
