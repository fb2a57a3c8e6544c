package runtime

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"net/url"
	"strconv"
	"strings"
)

// anchored reports whether every value in a via read's key also appears in what its
// pointer is checked against. If one does not, such as a token from a joined table,
// the key could be revoked while the row stays equal.
func anchored(key, encoded []byte) bool {
	for _, escaped := range strings.FieldsFunc(string(key), func(r rune) bool { return strings.ContainsRune(`:(),~"`, r) }) {
		text, _ := url.PathUnescape(escaped)
		if text != "true" && text != "false" && !appears(text, encoded) {
			return false
		}
	}
	return true
}

// loose drops what UUIDs, mailboxes and phone numbers are spelled with or without.
var loose = strings.NewReplacer("-", "", ".", "", " ", "")

// appears tries each way in which a value of a key may have been encoded.
func appears(text string, encoded []byte) bool {
	has := func(spelling []byte) bool { return bytes.Contains(encoded, spelling) }
	if has([]byte(text)) {
		return true
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && (has(binary.AppendVarint(nil, n)) || has(binary.AppendUvarint(nil, uint64(n)))) {
		return true
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil && has(binary.AppendUvarint(nil, n)) {
		return true
	}
	text = loose.Replace(strings.ToLower(text))
	if raw, err := hex.DecodeString(text); err == nil && has(raw) {
		return true
	}
	return strings.Contains(loose.Replace(strings.ToLower(string(encoded))), text)
}
