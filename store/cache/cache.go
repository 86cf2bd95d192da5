// Package cache keeps what each connector offered when it last ran, so that it can be listed without being started.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"patchbay/base/home"
	"patchbay/base/jsonrpc"
	"patchbay/base/model"
	"patchbay/base/protocol"
	"patchbay/base/safefile"
)

const (
	formatVersion = 1
	maxFileBytes  = 1 << 30
)

// Entry is one connector's lists, as its server sent them.
type Entry struct {
	Info model.ServerInfo
	// LegacyOnly says that the server turned the stateless revision down, so it need not be asked again.
	LegacyOnly bool
	// Unfinished says that the server was stopped before it had ever given all its lists. Its tools are whole.
	Unfinished bool
	Lists      map[protocol.List][]json.RawMessage
}

// Tools is the cache of one org.
//
// A file is a line of JSON about the server, then a line for each item: the digit of its
// list, and its JSON. So reading thousands of tools decodes none of them.
type Tools struct {
	dir, org string
}

// Open does no I/O.
func Open(dirs home.Dirs, orgDir string) *Tools {
	return &Tools{dir: filepath.Join(dirs.Cache, "tools"), org: orgDir}
}

func (t *Tools) path(id string) string {
	sum := sha256.Sum256([]byte(t.org + "\x00" + id))
	return filepath.Join(t.dir, hex.EncodeToString(sum[:12]))
}

// Load returns a connector's entry if it is whole, and was saved with the stamp that stamp gives now.
func (t *Tools) Load(id string, stamp func() string) (Entry, bool) {
	data, err := safefile.Read(t.path(id), maxFileBytes)
	if err != nil {
		return Entry{}, false
	}
	header, items, _ := bytes.Cut(data, []byte("\n"))
	field := func(name string) string { return jsonrpc.String(jsonrpc.Get(header, name)) }
	if string(jsonrpc.Get(header, "version")) != strconv.Itoa(formatVersion) || field("stamp") != stamp() || field("sum") != checksum(items) {
		return Entry{}, false
	}
	entry := Entry{
		Info: model.ServerInfo{
			Name: field("name"), Version: field("serverVersion"), Protocol: field("protocol"),
			Instructions: field("instructions"), Capabilities: jsonrpc.Get(header, "capabilities"),
		},
		LegacyOnly: jsonrpc.IsTrue(jsonrpc.Get(header, "legacyOnly")),
		Unfinished: jsonrpc.IsTrue(jsonrpc.Get(header, "unfinished")),
		Lists:      map[protocol.List][]json.RawMessage{},
	}
	for line := range bytes.Lines(items) {
		if index, end := int(line[0]-'0'), len(line)-1; index < len(protocol.Lists) && end > 1 {
			list := protocol.Lists[index]
			entry.Lists[list] = append(entry.Lists[list], line[1:end:end])
		}
	}
	return entry, true
}

// Save replaces a connector's entry, unless the file already says the same.
func (t *Tools) Save(id, stamp string, entry Entry) error {
	var items []byte
	for index, list := range protocol.Lists {
		for _, item := range entry.Lists[list] {
			items = append(append(append(items, '0'+byte(index)), item...), '\n')
		}
	}
	info := entry.Info
	header := jsonrpc.NewObject(512+len(items)).Int("version", formatVersion).String("stamp", stamp).String("sum", checksum(items)).
		String("name", info.Name).String("serverVersion", info.Version).String("protocol", info.Protocol).
		String("instructions", info.Instructions).Raw("capabilities", info.Capabilities).
		Raw("legacyOnly", strconv.AppendBool(nil, entry.LegacyOnly)).Raw("unfinished", strconv.AppendBool(nil, entry.Unfinished)).Close()
	data := append(append(header, '\n'), items...)
	if old, err := safefile.Read(t.path(id), int64(len(data))); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return safefile.WriteCache(t.path(id), data)
}

// Drop forgets a connector.
func (t *Tools) Drop(id string) error {
	if err := os.Remove(t.path(id)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// checksum catches a file that a power cut left short, since saving does not wait for the disk.
func checksum(items []byte) string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE(items)), 16)
}
