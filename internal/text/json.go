package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"unicode"
	"unicode/utf8"
)

// JSON encodes a value without the escapes that only HTML needs, and with those of the
// controls that JSON lets through but a terminal obeys. With no indent it is one line.
func JSON(value any, prefix, indent string) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	err := encoder.Encode(value)
	return escapeControls(bytes.TrimSpace(encoded.Bytes())), err
}

func escapeControls(encoded []byte) []byte {
	isControl := func(r rune) bool { return r > '~' && r <= 0xffff && unicode.In(r, unicode.Cc, unicode.Cf) }
	if !slices.ContainsFunc(encoded, func(b byte) bool { return b > '~' }) {
		return encoded
	}
	var safe []byte
	for _, r := range string(encoded) {
		if isControl(r) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	return safe
}
