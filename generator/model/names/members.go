package names

import "go/token"

// Members holds the names of one generated type's fields and methods.
type Members map[string]bool

// Name allocates want, or want with underscores after it.
func (m Members) Name(want string) string {
	return underscored(want, func(name string) bool { return !token.IsKeyword(name) && m.claim(name) })
}

// Method allocates verb+noun. While that is taken, "Cached" goes between the two.
func (m Members) Method(verb, noun string) string {
	for !m.claim(verb + noun) {
		verb += "Cached"
	}
	return verb + noun
}

func (m Members) claim(name string) bool {
	free := !m[name]
	m[name] = true
	return free
}

// Declare allocates a package-level name that users may type: want, or want with underscores after it.
func (p *Package) Declare(want string) string { return underscored(want, p.Claim) }

func underscored(name string, claim func(string) bool) string {
	for !claim(name) {
		name += "_"
	}
	return name
}
