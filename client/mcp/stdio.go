package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/plain"
	"patchbay/base/proc"
)

const (
	tailLines     = 12
	quoteWidth    = 300
	maxStderrLine = 16 << 10
	maxStrayLines = 5 // that are each worth a warning
)

// errExited opens with the words that MCP users search for.
var errExited = errors.New("Connection closed") //nolint:staticcheck // see above

// stdioLink speaks to a child process, one message to a line.
type stdioLink struct {
	session *Session
	process *proc.Process
	writer  *jsonrpc.LineWriter
	stop    func()
	done    chan struct{} // the processes are gone and their output is read

	mu         sync.Mutex
	stderr     []string
	unfinished []byte // of stderr, after its last line end
	stray      string // the last line on stdout that was not a message
	strayLines int
}

func (s *Session) spawn() error {
	process, err := proc.Start(*s.config.Command)
	if err != nil {
		return err
	}
	l := &stdioLink{
		session: s, process: process, writer: jsonrpc.NewLineWriter(process.Stdin),
		stop: sync.OnceFunc(process.Stop), done: make(chan struct{}),
	}
	s.link = l
	go l.run()
	return nil
}

func (l *stdioLink) run() {
	defer close(l.done)
	var stderr sync.WaitGroup
	stderr.Go(l.readStderr)
	l.readStdout()
	l.stop()
	stderr.Wait()
	exit := model.Errorf(model.Unreachable, "%w (%s)", errExited, proc.ExitText(l.process.Wait()))
	exit.Fix = l.session.config.ExitFix
	l.session.fail(l.explain(exit))
}

func (l *stdioLink) readStdout() {
	defer l.process.Stdout.Close()
	lines := jsonrpc.NewLineReader(l.process.Stdout, model.MaxMessageBytes)
	for {
		l.session.config.Host.AwaitRoom(l.session.life)
		line, err := lines.Next()
		if oversize, ok := errors.AsType[*jsonrpc.OversizeError](err); ok {
			l.session.reject(oversize.Message, nil, oversize)
			continue
		} else if err != nil {
			return
		}
		switch line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); {
		case len(line) == 0:
		case isMessage(line):
			l.session.config.Started()
			l.session.receive(line, nil)
		default:
			l.noteStray(line)
		}
	}
}

// isMessage reports whether a line has a jsonrpc member of its own, which a JSON log line that quotes a message has not.
func isMessage(line []byte) bool {
	if line[0] == '[' {
		return jsonrpc.Get(line, "", "jsonrpc") != nil
	}
	// The TypeScript SDK puts the member after the result, which this spares a walk through.
	_, rest, nearEnd := bytes.Cut(line[max(0, len(line)-64):], []byte(`"jsonrpc":`))
	return line[0] == '{' && (nearEnd && bytes.Count(rest, []byte("}")) == 1 || jsonrpc.Get(line, "jsonrpc") != nil)
}

// noteStray keeps a banner or a log line on stdout from being taken for a message.
func (l *stdioLink) noteStray(line []byte) {
	text := plain.Cut(plain.Line(l.session.config.Masker.String(string(line[:min(len(line), maxStderrLine)]))), quoteWidth)
	l.mu.Lock()
	l.stray = text
	l.strayLines++
	worthAWarning := l.strayLines <= maxStrayLines
	l.mu.Unlock()
	if worthAWarning {
		l.session.warn("it printed a line on stdout that is not MCP, which was ignored: " + text)
	}
}

func (l *stdioLink) readStderr() {
	defer l.process.Stderr.Close()
	reader := bufio.NewReaderSize(stderrTap{l}, maxStderrLine)
	for continued := false; ; {
		part, more, err := reader.ReadLine()
		if err != nil {
			return
		}
		// Only the start of a long line is kept, less the end, where a cut could have split a credential.
		if text := l.session.config.Masker.String(string(part)); !continued {
			if more {
				text = text[:len(text)/2] + "…"
			}
			l.noteStderr(text)
		}
		continued = more
	}
}

// stderrTap reads stderr and notes a line that has no end yet, which is what a stuck download or prompt leaves.
type stderrTap struct{ *stdioLink }

func (l stderrTap) Read(buffer []byte) (int, error) {
	n, err := l.process.Stderr.Read(buffer)
	l.mu.Lock()
	defer l.mu.Unlock()
	end := bytes.LastIndexByte(buffer[:n], '\n')
	if end >= 0 || err != nil {
		l.unfinished = l.unfinished[:0]
	}
	if len(l.unfinished) < maxStderrLine {
		l.unfinished = append(l.unfinished, buffer[end+1:n]...)
	}
	return n, err
}

func (l *stdioLink) noteStderr(line string) {
	if watch := l.session.config.Observer.Stderr; watch != nil {
		watch(line)
	}
	if strings.TrimSpace(line) != "" {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.stderr = append(l.stderr[max(0, len(l.stderr)-tailLines+1):], line)
	}
}

func (l *stdioLink) explain(err *model.Error) *model.Error {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := make([]string, len(l.stderr))
	for i, line := range l.stderr {
		lines[i] = plain.Cut(plain.Text(line), quoteWidth)
	}
	if last := l.session.config.Masker.String(string(l.unfinished)); strings.TrimSpace(last) != "" && len(l.unfinished) < maxStderrLine {
		lines = append(lines, plain.Cut(plain.Text(last), quoteWidth))
	}
	err.Stderr = strings.Join(lines, "\n")
	if l.stray != "" && !l.session.opened.Load() {
		err.Message += fmt.Sprintf("; it printed %q on stdout, which is not MCP", l.stray)
		err.Fix = strings.TrimSuffix("check that the command is an MCP server in stdio mode; else "+err.Fix, "; else ")
	}
	return err
}

func (l *stdioLink) send(ctx context.Context, out outgoing) error {
	err := l.writer.Send(ctx, out.data)
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		// The server has stopped reading. How it ends says more than the broken pipe does.
		go l.stop()
		select {
		case <-l.done:
		case <-ctx.Done():
		}
	}
	if ended := l.session.Err(); ended != nil {
		return unsent{ended}
	}
	return unsent{context.Cause(ctx)}
}

func (l *stdioLink) close() {
	l.stop()
	<-l.done
}
