package main

import (
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var passwordPatterns = []*regexp.Regexp{
	regexp.MustCompile(`//[^:]*:(.+)@`), regexp.MustCompile(`//([^:]+)@`), regexp.MustCompile(`password=([^&]+)`),
}

// withoutPasswords hides the passwords of any URLs among the words, which a server's reply may also quote.
func withoutPasswords(w io.Writer, words []string) io.Writer {
	var secrets []string
	for _, word := range words {
		for _, pattern := range passwordPatterns {
			for _, match := range pattern.FindAllStringSubmatch(word, -1) {
				inPath, _ := url.PathUnescape(match[1])
				inQuery, _ := url.QueryUnescape(match[1])
				quoted := fmt.Sprintf("%q", match[1])
				secrets = append(secrets, match[1], inPath, inQuery, quoted[1:len(quoted)-1])
			}
		}
		// The flag package quotes an unknown flag only as far as its "=".
		if before, _, _ := strings.Cut(word, "="); strings.Contains(before, "://") {
			secrets = append(secrets, before[strings.Index(before, "://"):])
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			pairs = append(pairs, secret, "***")
		}
	}
	return redacting{w, strings.NewReplacer(pairs...)}
}

// redacting needs each message in one call to Write.
type redacting struct {
	to     io.Writer
	hidden *strings.Replacer
}

func (r redacting) Write(p []byte) (int, error) {
	_, err := r.hidden.WriteString(r.to, string(p))
	return len(p), err
}
