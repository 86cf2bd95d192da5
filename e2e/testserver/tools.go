package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// arguments are those of all the tools together.
type arguments struct {
	Name   string          `json:"name"`
	Bytes  int             `json:"bytes"`
	Shape  string          `json:"shape"`
	MS     int             `json:"ms"`
	Steps  int             `json:"steps"`
	Line   string          `json:"line"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
}

const schema = `{"type":"object","properties":{"text":{"type":"string","description":"Any text"},` +
	`"name":{"type":"string","description":"The name of a variable or of a tool"},` +
	`"bytes":{"type":"integer","description":"The size of the result"},"shape":{"type":"string","enum":["text","escapes","objects"]},` +
	`"ms":{"type":"integer","description":"How long to take"},"steps":{"type":"integer","description":"How often to report progress"},` +
	`"line":{"type":"string"},"method":{"type":"string"},"params":{"type":"object"}}}`

var definitions []string

func define(name, description string, read bool) {
	definitions = append(definitions, fmt.Sprintf(`{"name":%s,"description":%q,"inputSchema":%s,"annotations":{"readOnlyHint":%t}}`, quote(name), description, schema, read))
}

func defineTools() {
	define("echo", "Return the arguments, byte for byte.", true)
	define("big", "Return a result of a size and shape.", true)
	for i := len(definitions); i < *fillers; i++ {
		define("tool_"+strconv.Itoa(i), "Return this tool's name.", i%2 == 0)
	}
	if *fillers == 0 {
		define("env", "Return a variable, or the working folder.", true)
		define("sleep", "Take some time, in steps.", true)
		define("ask", "Send the client a request, and return its answer.", true)
		define("notify", "Send the client a notification.", true)
		define("raw", "Answer with a line, in which $ID is the request's id.", true)
		define("fail", "Return a result flagged as an error.", true)
		define("grow", "Add tools, and say that the list has changed.", false)
		define("crash", "Exit without an answer.", false)
	}
	if *extraTool != "" {
		definitions = append(definitions, *extraTool)
	}
	for name := range strings.FieldsFuncSeq(*extraNames, func(r rune) bool { return r == ',' }) {
		define(name, "Return this tool's name.", false)
	}
}

func listTools(cursor string) string {
	from, _ := strconv.Atoi(cursor)
	to, next := len(definitions), ""
	if *pageSize > 0 && from+*pageSize < to {
		to = from + *pageSize
		next = `,"nextCursor":"` + strconv.Itoa(to) + `"`
	}
	return `"tools":[` + strings.Join(definitions[from:to], ",") + `]` + next
}

func text(value string) string { return `"content":[{"type":"text","text":` + quote(value) + `}]` }

func call(m message) {
	if m.Params.Name == "echo" {
		reply(m, `"content":[{"type":"text","text":"ok"}],"structuredContent":`+string(m.Params.Arguments))
		return
	}
	var in arguments
	_ = json.Unmarshal(m.Params.Arguments, &in)
	switch m.Params.Name {
	case "big":
		reply(m, big(in.Shape, in.Bytes))
	case "env":
		value := os.Getenv(in.Name)
		if in.Name == "" {
			value, _ = os.Getwd()
		}
		fmt.Fprintln(os.Stderr, "env is", value)
		reply(m, text(value))
	case "sleep":
		go sleep(m, in)
	case "ask":
		go ask(m, in)
	case "notify":
		notify(in.Method, string(in.Params))
		reply(m, text("sent"))
	case "raw":
		write(strings.ReplaceAll(in.Line, "$ID", string(m.ID)))
	case "fail":
		reply(m, text("it failed")+`,"isError":true`)
	case "grow":
		for name := range strings.SplitSeq(in.Name, ",") {
			define(name, "Return this tool's name.", false)
		}
		notify("notifications/tools/list_changed", "{}")
		reply(m, text("grown"))
	case "crash":
		fmt.Fprintln(os.Stderr, "going down")
		os.Exit(3)
	default:
		reply(m, text(m.Params.Name))
	}
}

var bigResults = map[string]string{}

func big(shape string, size int) string {
	key := shape + strconv.Itoa(size)
	if bigResults[key] == "" {
		repeat := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
		switch shape {
		case "escapes":
			bigResults[key] = `"content":[{"type":"text","text":"` + repeat(`{\"a\":\"caf\u00e9\\n\"}\n`) + `"}]`
		case "objects":
			bigResults[key] = `"content":[],"structuredContent":{"rows":[` + repeat(`{"id":12345,"name":"row","ok":true},`) + `{}]}`
		default:
			bigResults[key] = `"content":[{"type":"text","text":"` + repeat("x") + `"}]`
		}
	}
	return bigResults[key]
}

func sleep(m message, in arguments) {
	steps := max(in.Steps, 1)
	for step := 1; step <= steps; step++ {
		time.Sleep(time.Duration(in.MS) * time.Millisecond / time.Duration(steps))
		if token := m.Params.Meta["progressToken"]; token != nil && in.Steps > 0 {
			notify("notifications/progress", fmt.Sprintf(`{"progressToken":%s,"progress":%d,"total":%d}`, token, step, steps))
		}
	}
	reply(m, text("slept"))
}

func ask(m message, in arguments) {
	if in.Method == "" {
		in.Method = "elicitation/create"
		in.Params = json.RawMessage(`{"message":"Your name?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`)
	} else if in.Params == nil {
		in.Params = json.RawMessage("{}")
	}
	question := `"method":"` + in.Method + `","params":` + string(in.Params)
	var answers struct {
		Q json.RawMessage `json:"q"`
	}
	switch {
	case *revision != modern:
		id, answer := quote("ask"+string(m.ID)), make(chan message, 1)
		asked.Store(id, answer)
		write(`{"jsonrpc":"2.0","id":`, id, `,`, question, `}`)
		got := <-answer
		reply(m, text(string(got.Result)+string(got.Error)))
	case json.Unmarshal(m.Params.InputResponses, &answers) == nil:
		reply(m, text(string(answers.Q)))
	default:
		write(`{"jsonrpc":"2.0","id":`, string(m.ID), `,"result":{"resultType":"input_required","requestState":"s1","inputRequests":{"q":{`, question, `}}}}`)
	}
}
