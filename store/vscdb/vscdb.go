// Package vscdb reads single settings from the SQLite files in which VS Code and its forks keep their state.
// It takes no lock and writes nothing, and spares the binary a whole SQL engine.
package vscdb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
)

// The numbers are those of https://www.sqlite.org/fileformat.html.
const (
	fileHeader, logHeader, frameHeader = 100, 32, 24
	interiorPage, leafPage             = 5, 13
	largestRow                         = 64 << 20
)

var errDamaged = errors.New("it is not a sound SQLite file")

// Get returns the value of a key in the file's ItemTable, or nil. A missing or empty file has no keys.
func Get(path, key string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0:
		return nil, nil
	case err == nil && !info.Mode().IsRegular():
		return nil, errDamaged
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	log, err := os.Open(path + "-wal")
	if errors.Is(err, fs.ErrNotExist) {
		return get(file, bytes.NewReader(nil), key)
	} else if err != nil {
		return nil, err
	}
	defer log.Close()
	return get(file, log, key)
}

type database struct {
	file, log    io.ReaderAt
	size, usable int64            // of a page
	logged       map[uint32]int64 // where the log has a newer page
	seen         map[uint32]bool  // a sound tree has no page twice
}

func get(file, log io.ReaderAt, key string) ([]byte, error) {
	var header [fileHeader]byte
	if _, err := file.ReadAt(header[:], 0); err != nil || !bytes.HasPrefix(header[:], []byte("SQLite format 3\x00")) {
		return nil, errDamaged
	}
	size := int64(header[16])<<8 | int64(header[17])<<16
	if size < 512 {
		return nil, errDamaged
	}
	db := database{file: file, log: log, size: size, usable: size - int64(header[20]), logged: map[uint32]int64{}, seen: map[uint32]bool{}}
	db.readLog()
	// The schema's columns are type, name, table and root page.
	table, err := db.find(1, "table", "ItemTable")
	if len(table) < 4 {
		return nil, err
	}
	var root uint32
	for _, digit := range table[3] {
		root = root<<8 | uint32(digit)
	}
	row, err := db.find(root, key)
	if len(row) < 2 {
		return nil, err
	}
	return row[1], nil
}

// readLog finds the pages that a running editor has committed to its write-ahead log.
func (db *database) readLog() {
	var header [logHeader]byte
	if _, err := db.log.ReadAt(header[:], 0); err != nil {
		return
	}
	var frame [frameHeader]byte
	pending := map[uint32]int64{}
	for at := int64(logHeader); ; at += frameHeader + db.size {
		// A frame with another salt is left from before the last checkpoint.
		if _, err := db.log.ReadAt(frame[:], at); err != nil || !bytes.Equal(frame[8:16], header[16:24]) {
			return
		}
		pending[binary.BigEndian.Uint32(frame[:])] = at + frameHeader
		if commits := binary.BigEndian.Uint32(frame[4:]) != 0; commits {
			maps.Copy(db.logged, pending)
			clear(pending)
		}
	}
}

func (db *database) page(number uint32) ([]byte, error) {
	source, at := db.file, (int64(number)-1)*db.size
	if newer, ok := db.logged[number]; ok {
		source, at = db.log, newer
	}
	page := make([]byte, db.usable)
	if _, err := source.ReadAt(page, at); err != nil || db.seen[number] {
		return nil, errDamaged
	}
	db.seen[number] = true
	return page, nil
}

// find returns the first row under a page that starts with these columns, or nil.
func (db *database) find(number uint32, first ...string) ([][]byte, error) {
	page, err := db.page(number)
	if err != nil {
		return nil, err
	}
	header := page
	if number == 1 {
		header = page[fileHeader:]
	}
	kind, count, cells := header[0], int(binary.BigEndian.Uint16(header[3:])), header[8:]
	if kind == interiorPage {
		cells = header[12:]
	}
	if kind != interiorPage && kind != leafPage || len(cells) < 2*count {
		return nil, errDamaged
	}
	for pointer := range slices.Chunk(cells[:2*count], 2) {
		var row [][]byte
		switch cell := page[min(int(binary.BigEndian.Uint16(pointer)), len(page)):]; {
		case len(cell) < 4:
			err = errDamaged
		case kind == interiorPage:
			row, err = db.find(binary.BigEndian.Uint32(cell), first...)
		default:
			row, err = db.row(cell, first)
		}
		if row != nil || err != nil {
			return row, err
		}
	}
	if kind == interiorPage {
		return db.find(binary.BigEndian.Uint32(header[8:]), first...)
	}
	return nil, nil
}

// row reads a leaf's cell if it starts with these columns. Only then does it follow the cell to further pages.
func (db *database) row(cell []byte, first []string) ([][]byte, error) {
	size, cell := varint(cell)
	_, cell = varint(cell) // the row's id
	local := size
	if most, least := db.usable-35, (db.usable-12)*32/255-23; size > most {
		if local = least + (size-least)%(db.usable-4); local > most {
			local = least
		}
	}
	if local > int64(len(cell)) || local < size && local+4 > int64(len(cell)) {
		return nil, errDamaged
	}
	record, next := slices.Clip(cell[:local]), cell[local:]
	row := columns(record)
	if len(row) < len(first) || !slices.EqualFunc(row[:len(first)], first, func(column []byte, text string) bool { return string(column) == text }) {
		return nil, nil
	}
	for int64(len(record)) < size {
		var err error
		if next, err = db.page(binary.BigEndian.Uint32(next)); err != nil || size > largestRow {
			return nil, errDamaged
		}
		record = append(record, next[4:]...)
	}
	return columns(record), nil
}

// columns splits a record, as far as it is there.
func columns(record []byte) (row [][]byte) {
	end, types := varint(record)
	if end > int64(len(record)) {
		return nil
	}
	for body := record[end:]; len(types) > len(record)-int(end); {
		var kind int64
		kind, types = varint(types)
		size := (kind - 12) / 2
		if kind < 12 {
			size = [12]int64{0, 1, 2, 3, 4, 6, 8, 8}[kind]
		}
		if size > int64(len(body)) {
			break
		}
		row, body = append(row, body[:size]), body[size:]
	}
	return row
}

// varint reads SQLite's kind, which has its high bits first. No size or row id here needs a ninth byte.
func varint(data []byte) (value int64, rest []byte) {
	for i, digit := range data[:min(len(data), 8)] {
		if value = value<<7 | int64(digit&0x7F); digit < 0x80 {
			return value, data[i+1:]
		}
	}
	return value, nil
}
