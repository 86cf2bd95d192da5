package protocol

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/base/jsonrpc"
)

const headerMark = "x-mcp-header"

// ParamHeader is a tool argument that a modern HTTP call repeats in a header.
type ParamHeader struct {
	Header string
	path   []string
}

// ParamHeaders reads the x-mcp-header marks of an input schema. With an error, the tool must not be offered.
func ParamHeaders(schema []byte) ([]ParamHeader, error) {
	if !bytes.Contains(schema, []byte(headerMark)) {
		return nil, nil
	}
	var headers []ParamHeader
	err := collectHeaders(schema, nil, true, &headers)
	return headers, err
}

// collectHeaders walks a schema. plain is false once the path has left "properties".
func collectHeaders(schema []byte, path []string, plain bool, headers *[]ParamHeader) error {
	for keyword, value := range jsonrpc.Members(schema) {
		var err error
		switch keyword {
		case headerMark:
			name := jsonrpc.String(value)
			taken := func(h ParamHeader) bool { return strings.EqualFold(h.Header, HeaderParam+name) }
			switch kind := jsonrpc.String(jsonrpc.Get(schema, "type")); {
			case !plain || len(path) == 0 || kind != "string" && kind != "integer" && kind != "boolean":
				return fmt.Errorf("%s %s is not on a string, integer or boolean property", headerMark, value)
			case !IsHeaderName(name) || slices.ContainsFunc(*headers, taken):
				return fmt.Errorf("%s %s is not a header name of its own", headerMark, value)
			}
			*headers = append(*headers, ParamHeader{HeaderParam + name, path})
		case "properties":
			for name, property := range jsonrpc.Members(value) {
				if err = collectHeaders(property, append(slices.Clip(path), name), plain, headers); err != nil {
					break
				}
			}
		case "default", "const", "enum", "examples": // data, not schemas
		default:
			err = collectHeaders(value, path, false, headers)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Value is the argument as header text, before EncodeHeader. It reports false for one that is null or absent.
func (h ParamHeader) Value(arguments []byte) (string, bool) {
	switch value := gjson.ParseBytes(jsonrpc.Get(arguments, h.path...)); {
	case value.Type == gjson.Null:
		return "", false
	case value.Type == gjson.String:
		return value.Str, true
	case value.Type == gjson.Number && strings.ContainsAny(value.Raw, ".eE"):
		return strconv.FormatFloat(value.Num, 'f', -1, 64), true
	default:
		return value.Raw, true
	}
}

// IsHeaderName reports whether HTTP allows a header of this name.
func IsHeaderName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}
