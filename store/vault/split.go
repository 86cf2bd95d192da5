package vault

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/99designs/keyring"
)

// maxItemBytes is the cap of Windows' store. It also fits in a line of macOS's security program.
const maxItemBytes = 2560

// The first byte of a head item says where the value is.
const (
	inline = '='
	slotA  = 'a'
	slotB  = 'b'
)

// splitRing keeps values of any size in a store that caps an item. A long value lies in numbered
// parts, and its head item holds their slot and digest. A write fills the slot that is not in use
// and then switches the head, so that one which fails midway leaves the old value whole.
type splitRing struct{ ring }

func partKey(key string, slot byte, n int) string { return fmt.Sprintf("%s#%c%d", key, slot, n) }

func (s splitRing) Get(key string) (keyring.Item, error) {
	// A writer can switch the slot while the parts are read.
	for range 3 {
		head, err := s.ring.Get(key)
		if err != nil {
			return head, err
		}
		if len(head.Data) == 0 {
			break
		}
		if head.Data[0] == inline {
			return keyring.Item{Key: key, Data: head.Data[1:]}, nil
		}
		parts, err := s.parts(key, head.Data[0])
		if err != nil {
			return keyring.Item{}, err
		}
		data := slices.Concat(parts...)
		if sum := sha256.Sum256(data); slices.Equal(sum[:], head.Data[1:]) {
			return keyring.Item{Key: key, Data: data}, nil
		}
	}
	return keyring.Item{}, errors.New(key + " is damaged: set it again")
}

func (s splitRing) Set(item keyring.Item) error {
	old, err := s.ring.Get(item.Key)
	if failed(err) {
		return err
	}
	used, free := byte(slotB), byte(slotA)
	if len(old.Data) > 0 && old.Data[0] == slotA {
		used, free = free, used
	}
	if err := s.clear(item.Key, free); err != nil {
		return err
	}
	head := append([]byte{inline}, item.Data...)
	if len(head) > maxItemBytes {
		for n, part := range slices.Collect(slices.Chunk(item.Data, maxItemBytes)) {
			if err := s.ring.Set(keyring.Item{Key: partKey(item.Key, free, n), Data: part}); err != nil {
				return err
			}
		}
		sum := sha256.Sum256(item.Data)
		head = append([]byte{free}, sum[:]...)
	}
	if err := s.ring.Set(keyring.Item{Key: item.Key, Data: head}); err != nil {
		return err
	}
	return s.clear(item.Key, used)
}

func (s splitRing) Remove(key string) error {
	if err := s.ring.Remove(key); failed(err) {
		return err
	}
	return errors.Join(s.clear(key, slotA), s.clear(key, slotB))
}

func (s splitRing) Keys() ([]string, error) {
	keys, err := s.ring.Keys()
	return slices.DeleteFunc(keys, func(key string) bool { return strings.Contains(key, "#") }), err
}

func (s splitRing) parts(key string, slot byte) ([][]byte, error) {
	var parts [][]byte
	for {
		part, err := s.ring.Get(partKey(key, slot, len(parts)))
		if failed(err) {
			return nil, err
		}
		if err != nil {
			return parts, nil
		}
		parts = append(parts, part.Data)
	}
}

// clear removes a slot's parts from the last, so that what a failure leaves is still found.
func (s splitRing) clear(key string, slot byte) error {
	parts, err := s.parts(key, slot)
	for n := len(parts) - 1; n >= 0 && err == nil; n-- {
		err = s.ring.Remove(partKey(key, slot, n))
	}
	return err
}
