package activity

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"patchbay/base/model"
	"patchbay/base/safefile"
)

// Usage has a file of its own, because a busy hour can push a week out of the log.
// Writers append what they counted, and sum the lines each time the file has grown by a step.
const (
	maxUsageAge  = 90 * 24 * time.Hour
	usageSumStep = 128 << 10
)

type toolKey struct{ connector, tool string }

// tally holds the use of each tool.
type tally map[toolKey]*model.ToolUsage

func (t tally) add(use model.ToolUsage) {
	key := toolKey{use.Connector, use.Tool}
	sum := t[key]
	if sum == nil {
		sum = &model.ToolUsage{Connector: use.Connector, Tool: use.Tool}
		t[key] = sum
	}
	sum.Calls += use.Calls
	if use.Last.After(sum.Last) {
		sum.Last = use.Last
	}
}

type usageLine struct {
	Version int `json:"v"`
	model.ToolUsage
}

func (t tally) lines() []byte {
	var lines []byte
	for _, use := range t {
		lines = append(append(lines, model.JSON(usageLine{formatVersion, *use})...), '\n')
	}
	return lines
}

func (l Log) usagePath() string { return filepath.Join(l.dir, "usage.jsonl") }

// readUsage sums the file, without the tools that have long been idle.
func (l Log) readUsage() (tally, error) {
	data, err := readLines(l.usagePath(), 0)
	if err != nil {
		return nil, fmt.Errorf("cannot read the usage counts: %w", err)
	}
	sums := tally{}
	for line := range bytes.Lines(data) {
		var use usageLine
		if json.Unmarshal(line, &use) == nil && use.Version == formatVersion {
			sums.add(use.ToolUsage)
		}
	}
	for key, use := range sums {
		if time.Since(use.Last) > maxUsageAge {
			delete(sums, key)
		}
	}
	return sums, nil
}

// addUsage saves new counts. The caller holds the lock.
func (l Log) addUsage(counted tally) error {
	path, lines := l.usagePath(), counted.lines()
	before := sizeOf(path)
	if err := appendLines(path, lines, false); err != nil || before/usageSumStep == (before+int64(len(lines)))/usageSumStep {
		return err
	}
	sums, err := l.readUsage()
	if err != nil {
		return err
	}
	return safefile.Write(path, sums.lines(), 0o600)
}

// Usage returns how often each of a connector's tools was called, by the server's own
// name for it. A tool is absent if no agent has called it for 90 days.
func (l Log) Usage(connector string) (map[string]model.ToolUsage, error) {
	sums, err := l.readUsage()
	used := map[string]model.ToolUsage{}
	for key, use := range sums {
		if key.connector == connector {
			used[key.tool] = *use
		}
	}
	return used, err
}
