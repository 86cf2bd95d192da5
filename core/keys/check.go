package keys

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"patchbay/base/model"
	"patchbay/store/vault"
)

// The stated limits of a key.
const (
	maxNameBytes  = 128
	MaxValueBytes = 64 << 10
)

// CheckName refuses a name that the vault cannot hold. Its error
// does not repeat the name, which may be a value typed in the wrong place.
func CheckName(name string) error {
	switch {
	case !isName(name):
		return model.Errorf(model.BadRequest, "a key's name is up to %d capital letters, digits and _, with a letter first", maxNameBytes).
			WithFix("use a name like GH_TOKEN")
	case isReserved(name):
		return model.Errorf(model.BadRequest, "%s steers the vault, so it cannot be kept in it", name).WithFix("set it in the environment")
	}
	return nil
}

// Check refuses a name or a value that Set would refuse. Its error never repeats the value.
func Check(name, value string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	switch value = strings.TrimSpace(value); {
	case value == "":
		return model.Errorf(model.BadRequest, "the value of %s is empty", name)
	case len(value) > MaxValueBytes:
		return model.Errorf(model.TooLarge, "the value of %s is larger than the limit of %d KiB", name, MaxValueBytes>>10)
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return model.Errorf(model.BadRequest, "the value of %s is not text", name).WithFix("encode it first, for example with base64")
	case name == "HIGGSFIELD_API_KEY" && !isPair(value):
		return model.Errorf(model.BadRequest, "%s is the whole id:secret pair, colon included", name).
			WithFix("paste it as copied from https://open.higgsfield.ai/api-keys")
	}
	return nil
}

func isName(name string) bool {
	for i, c := range name {
		if (c < 'A' || c > 'Z') && (i == 0 || c != '_' && (c < '0' || c > '9')) {
			return false
		}
	}
	return name != "" && len(name) <= maxNameBytes
}

// isReserved ignores case, as Windows does for variables.
func isReserved(name string) bool {
	return strings.HasPrefix(strings.ToUpper(name), vault.KindVariable)
}

func isPair(value string) bool {
	id, secret, _ := strings.Cut(value, ":")
	return id != "" && secret != "" && !strings.ContainsFunc(value, unicode.IsSpace)
}
