package run

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/proc"
	"patchbay/core/pool"
	"patchbay/core/task"
	"patchbay/core/toolset"
)

const (
	defaultTurns  = 60
	maxStderrRead = 4096
)

// claude hands a task to the real Claude Code. Each of its MCP servers is `patchbay serve --connector ID`,
// attached to this process, which alone holds the keys and runs the connectors.
type claude struct {
	program  string
	model    string // empty for Claude Code's own choice
	dir      string
	maxTurns int
	task     *task.Task
	serve    Serve
	watch    Watcher
	outcome  *Outcome
	cards    *cards
}

func findClaude() (string, error) {
	program, err := proc.LookPath("claude", proc.MinimalEnv(), "")
	if err != nil {
		return "", model.Errorf(model.NoCLI, "the claude-code runtime needs Claude Code, and `claude` is not on the PATH").
			WithFix("install it with `npm install -g @anthropic-ai/claude-code`, or pass --runtime direct")
	}
	return program, nil
}

// claudeEnv is what any server inherits, and Claude Code's own settings and login. It has none of patchbay's keys.
func claudeEnv() proc.Env {
	own := []string{"ANTHROPIC_", "CLAUDE_", "DISABLE_", "DO_NOT_TRACK", "ENABLE_TOOL_SEARCH",
		"MCP_TIMEOUT", "MCP_TOOL_TIMEOUT", "MAX_MCP_OUTPUT_TOKENS", "MAX_THINKING_TOKENS"}
	if os.Getenv("CLAUDE_CODE_USE_BEDROCK") != "" {
		own = append(own, "AWS_")
	}
	if os.Getenv("CLAUDE_CODE_USE_VERTEX") != "" {
		own = append(own, "CLOUD_ML_REGION", "GOOGLE_APPLICATION_CREDENTIALS", "VERTEX_")
	}
	env := proc.ServerEnv()
	for name, value := range proc.UserEnv(func(name string) bool {
		return !slices.ContainsFunc(own, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}) {
		env.Set(name, value)
	}
	return env
}

func (c claude) run(ctx context.Context, system, request string) error {
	private, err := os.MkdirTemp("", "patchbay-run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(private)
	serving, stop := context.WithCancel(ctx)
	var sockets sync.WaitGroup
	defer sockets.Wait()
	defer stop()

	args, err := c.prepare(serving, &sockets, private, system)
	if err != nil {
		return err
	}
	process, err := proc.Start(proc.Spec{Command: c.program, Args: args, Env: claudeEnv(), Dir: c.dir})
	if err != nil {
		return err
	}
	// With any grace, it would take its next turn after the cancel.
	defer context.AfterFunc(ctx, process.Terminate)()
	// On stdin the task has no limit of length, and stays out of the process list.
	go func() {
		_, _ = io.WriteString(process.Stdin, request)
		_ = process.Stdin.Close()
	}()
	stderr := make(chan []byte, 1)
	go func() {
		defer process.Stderr.Close()
		head, _ := io.ReadAll(io.LimitReader(process.Stderr, maxStderrRead))
		_, _ = io.Copy(io.Discard, process.Stderr)
		stderr <- head
	}()

	events := transcript{claude: c, text: telling{watch: c.watch}, open: map[string]func(model.Result, error){}}
	err = events.read(jsonrpc.NewLineReader(process.Stdout, model.MaxMessageBytes))
	_ = process.Stdout.Close()
	stop()
	process.Stop()
	if errors.Is(err, io.EOF) && ctx.Err() == nil {
		early := model.Errorf(model.StartFailed, "claude ended before the task did (%s)", proc.ExitText(process.Wait())).
			WithFix("run `claude` by itself, to see that it starts and is signed in")
		early.Stderr = strings.TrimSpace(plain.Text(string(<-stderr)))
		return early
	}
	return cmp.Or(ctx.Err(), err)
}

// allowedTools names what Claude Code may call of a connector without asking: its tools list, or everything.
func (c claude) allowedTools(ctx context.Context, id string) []string {
	prefix := toolset.ForModel.Prefix(id)
	if !slices.ContainsFunc(c.task.Members(), func(m *pool.Member) bool { return m.Connector().ID == id && !m.Connector().Server.Tools.All() }) {
		return []string{prefix + "*"}
	}
	tools, _ := c.task.Connector(id).Tools(ctx) // it fails only when ctx has ended
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = prefix + tool.Name
	}
	return names
}

// prepare opens a socket for each connector and writes Claude Code's files into the private folder.
func (c claude) prepare(ctx context.Context, sockets *sync.WaitGroup, private, system string) (args []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	type entry struct {
		Type    string   `json:"type"`
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	entries := map[string]entry{}
	var allowed []string
	for _, id := range c.task.ConnectorIDs() {
		socket := filepath.Join(private, strconv.Itoa(len(entries)))
		if err := offer(ctx, sockets, socket, reporting{c.task.Connector(id), toolset.ForModel.Prefix(id), c.cards}, c.serve); err != nil {
			return nil, err
		}
		entries[id] = entry{"stdio", self, []string{"serve", "--connector", id, "--attach", socket}}
		allowed = append(allowed, c.allowedTools(ctx, id)...)
	}

	config, prompt := filepath.Join(private, "mcp.json"), filepath.Join(private, "prompt.md")
	args = []string{"-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--mcp-config", config, "--strict-mcp-config"}
	if len(allowed) > 0 {
		args = append(args, "--allowedTools", strings.Join(allowed, ","))
	}
	if system != "" {
		args = append(args, "--append-system-prompt-file", prompt)
	}
	if c.model != "" {
		args = append(args, "--model="+c.model)
	}
	return append(args, "--max-turns", strconv.Itoa(c.maxTurns)), errors.Join(
		os.WriteFile(config, model.JSON(map[string]map[string]entry{"mcpServers": entries}), 0o600),
		os.WriteFile(prompt, []byte(system), 0o600))
}
