// Package bench measures patchbay beside its rivals and beside the floor, in interleaved rounds.
// docs/speed.md says how to run it. A rival that is not on the PATH is left out.
package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// session is a client of one stdio server. The clock stops at a reply's last byte; checks come after.
type session struct {
	b     *testing.B
	cmd   *exec.Cmd
	in    io.WriteCloser
	out   *bufio.Reader
	began time.Time
	id    int
	line  []byte
}

func start(b *testing.B, cmd *exec.Cmd) *session {
	b.Helper()
	s := &session{b: b, cmd: cmd, out: bufio.NewReaderSize(nil, 8<<20)}
	in, err := cmd.StdinPipe()
	s.must(err)
	out, err := cmd.StdoutPipe()
	s.must(err)
	s.in = in
	s.out.Reset(out)
	s.began = time.Now()
	s.must(cmd.Start())
	s.send("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	return s
}

func (s *session) must(err error) {
	if err != nil {
		s.b.Fatalf("%s: %v", s.cmd.Path, err)
	}
}

func (s *session) send(method, params string) {
	s.id++
	s.line = fmt.Appendf(s.line[:0], `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", s.id, method, params)
	_, err := s.in.Write(s.line)
	s.must(err)
}

// reply skips notifications. Its bytes last until the next one.
func (s *session) reply() []byte {
	for {
		line, err := s.out.ReadSlice('\n')
		s.must(err)
		if !bytes.Contains(line[:min(len(line), 40)], []byte(`"method"`)) {
			return line
		}
	}
}

// list finishes the handshake and lists the tools. It returns when the list was there.
func (s *session) list(want int) time.Time {
	s.reply()
	_, err := io.WriteString(s.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	s.must(err)
	s.send("tools/list", "{}")
	line := s.reply()
	listed := time.Now()
	if got := gjson.GetBytes(line, "result.tools.#").Int(); int(got) < want {
		// A rival gives up on slow servers, and is then timed on the shorter list.
		if s.b.Logf("%s listed %d tools of %d", s.cmd.Path, got, want); got == 0 || filepath.Base(s.cmd.Path) == "patchbay" {
			s.b.FailNow()
		}
	}
	return listed
}

func (s *session) check(line []byte, size int) {
	if len(line) < size || !bytes.Contains(line, []byte(`"content"`)) && size == 0 || bytes.Contains(line, []byte(`"isError":true`)) {
		s.b.Fatalf("%s: wrong answer: %.300s", s.cmd.Path, line)
	}
}

// latency is the median time of calls made one after the other, in milliseconds.
func (s *session) latency(params string, calls, size int) float64 {
	times := make([]float64, calls)
	for i := range times {
		began := time.Now()
		s.send("tools/call", params)
		line := s.reply()
		times[i] = milliseconds(time.Since(began))
		s.check(line, size)
	}
	return median(times)
}

// rate is thousands of calls a second.
func (s *session) rate(params string, calls, inFlight int) float64 {
	began := time.Now()
	for i := range calls + inFlight {
		if i >= inFlight {
			s.check(s.reply(), 0)
		}
		if i < calls {
			s.send("tools/call", params)
		}
	}
	return float64(calls) / milliseconds(time.Since(began))
}

// memory sums a line of /proc/PID/status, in MiB, over the process and its children, servers aside. It is 0 without /proc.
func (s *session) memory(line string) float64 {
	pid := strconv.Itoa(s.cmd.Process.Pid)
	pids := []string{pid}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		pids = append(pids, strings.Fields(string(children))...)
	}
	total := 0.0
	for _, pid := range pids {
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		if _, resident, _ := strings.Cut(string(status), line+":"); !bytes.Contains(status, []byte("testserver")) {
			total += gjson.Parse(resident).Float() / 1024
		}
	}
	return total
}

func (s *session) stop() {
	_ = s.in.Close()
	_ = s.cmd.Wait()
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// table gathers samples, and prints their medians as Markdown.
type table struct {
	rows, columns []string
	samples       map[[2]string][]float64
}

func (t *table) add(row, column string, value float64) {
	if t.samples == nil {
		t.samples = map[[2]string][]float64{}
	}
	if !slices.Contains(t.rows, row) {
		t.rows = append(t.rows, row)
	}
	if !slices.Contains(t.columns, column) {
		t.columns = append(t.columns, column)
	}
	t.samples[[2]string{row, column}] = append(t.samples[[2]string{row, column}], value)
}

func (t *table) print() {
	fmt.Printf("\n| | %s |\n|---|%s\n", strings.Join(t.columns, " | "), strings.Repeat("--:|", len(t.columns)))
	for _, row := range t.rows {
		fmt.Print("| ", row, " |")
		for _, column := range t.columns {
			switch samples := t.samples[[2]string{row, column}]; {
			case samples == nil:
				fmt.Print(" |")
			case median(samples) >= 100:
				fmt.Printf(" %.0f |", median(samples))
			default:
				fmt.Printf(" %.3g |", median(samples))
			}
		}
		fmt.Println()
	}
}
