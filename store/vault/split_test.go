package vault

import (
	"bytes"
	"errors"
	"testing"

	"github.com/99designs/keyring"
	"pgregory.net/rapid"
)

// cappedRing refuses long items as Windows does, and fails once its writes run out.
type cappedRing struct {
	*keyring.ArrayKeyring
	writes int
}

func (c *cappedRing) spend() error {
	if c.writes--; c.writes < 0 {
		return errors.New("the store failed")
	}
	return nil
}

func (c *cappedRing) Set(item keyring.Item) error {
	if len(item.Data) > 2560 {
		return errors.New("too long")
	}
	if err := c.spend(); err != nil {
		return err
	}
	return c.ArrayKeyring.Set(item)
}

func (c *cappedRing) Remove(key string) error {
	if err := c.spend(); err != nil {
		return err
	}
	return c.ArrayKeyring.Remove(key)
}

func TestLongValuesAreWholeWhereverAWriteFails(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		store := &cappedRing{ArrayKeyring: keyring.NewArrayKeyring(nil)}
		ring := splitRing{store}
		var old []byte
		for fill := range byte(6) {
			value := bytes.Repeat([]byte{'a' + fill}, rapid.SampledFrom([]int{10, 2559, 2560, 2561, 5120, 6000, 20000}).Draw(t, "size"))
			store.writes = rapid.SampledFrom([]int{0, 1, 2, 3, 4, 9, 99}).Draw(t, "writes")
			err := ring.Set(keyring.Item{Key: "k", Data: value})
			if err != nil && store.writes >= 0 {
				t.Fatal(err)
			}
			got, readErr := ring.Get("k")
			if failed(readErr) || !bytes.Equal(got.Data, value) && (err == nil || !bytes.Equal(got.Data, old)) {
				t.Fatalf("read %d bytes, %v; the write of %d gave %v", len(got.Data), readErr, len(value), err)
			}
			old = got.Data
		}
		if keys, _ := ring.Keys(); len(keys) > 1 {
			t.Fatalf("parts are listed: %v", keys)
		}
		store.writes = 99
		err := ring.Remove("k")
		if left, _ := store.Keys(); err != nil || len(left) > 0 {
			t.Fatalf("left %v, %v", left, err)
		}
	})
}
