package runtime

import "testing"

func TestAnchored(t *testing.T) {
	const row = "\x54\x0fA.nn@Example.com\x05a:b c\xac\x02\xde\xad\xbe\xef\x090bad-cafe"
	for key, want := range map[string]bool{
		":A.nn@Example.com": true, ":ann@example.com": true, ":a%3Ab%20c": true,
		":42": true, ":300": true, ":deadbeef": true, ":DEAD-BEEF": true, ":0badcafe": true,
		`:(42,true,~,"")`: true, "": true,
		":bob@example.com": false, ":12345": false, ":42:token": false, ":(42,feedface)": false,
	} {
		if got := anchored([]byte(key), []byte(row)); got != want {
			t.Errorf("anchored(%q) = %v", key, got)
		}
	}
}
