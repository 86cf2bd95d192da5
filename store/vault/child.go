package vault

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/99designs/keyring"

	"patchbay/store/vault/nobus"
)

// The child runs from init, so that any binary which links the vault can be one, a test too.
func init() {
	nobus.Restore()
	if os.Getenv(nobus.Child) != "" {
		serveChild()
		os.Exit(0)
	}
}

type request struct {
	Prefix string
	Get    []string
	Put    map[string]string
	List   bool
}

type reply struct {
	Working bool // the keyring has answered, and the real reply follows
	Values  map[string]string
	Keys    []string // of the whole keyring
	Absent  bool
	Locked  bool
	Failure string
}

// ring is the part of keyring.Keyring that the vault uses.
type ring interface {
	Get(key string) (keyring.Item, error)
	Set(item keyring.Item) error
	Remove(key string) error
	Keys() ([]string, error)
}

func serveChild() {
	var req request
	if json.NewDecoder(os.Stdin).Decode(&req) != nil {
		return
	}
	go func() {
		// The parent holds stdin open, so its end means that nobody waits any more.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	out := json.NewEncoder(os.Stdout)
	var rep reply
	r, err := openRing(func() { _ = out.Encode(reply{Working: true}) })
	if err == nil {
		rep.Values, err = req.run(r)
	}
	if err == nil && req.List {
		rep.Keys, err = r.Keys()
	}
	if err != nil {
		rep = reply{Absent: errors.Is(err, errNoKeyring), Locked: errors.Is(err, errLocked), Failure: err.Error()}
	}
	_ = out.Encode(rep)
}

func (req request) run(r ring) (map[string]string, error) {
	for name, value := range req.Put {
		var err error
		if key := req.Prefix + name; value == "" {
			err = r.Remove(key)
		} else {
			err = r.Set(keyring.Item{Key: key, Data: []byte(value)})
		}
		if failed(err) {
			return nil, err
		}
	}
	values := map[string]string{}
	for _, name := range req.Get {
		item, err := r.Get(req.Prefix + name)
		if failed(err) {
			return nil, err
		}
		if err == nil {
			values[name] = string(item.Data)
		}
	}
	return values, nil
}

// failed reports an error other than "not found".
func failed(err error) bool { return err != nil && !errors.Is(err, keyring.ErrKeyNotFound) }
