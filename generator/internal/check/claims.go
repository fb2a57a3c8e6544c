package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/origin"
)

// listClaims records what the directives promise and nothing has checked. What a write
// claims about each read is in its effects.
func (r *repository) listClaims() {
	for _, m := range r.methods {
		m.listClaims()
	}
}

func (m *method) addClaim(wanted bool, format string, args ...any) {
	if wanted {
		m.Claims = append(m.Claims, fmt.Sprintf(format, args...))
	}
}

func (m *method) listClaims() {
	known := m.sql != nil && m.sql.WritesAny == "" && !m.ByHand
	m.listClaimsOfTables()
	m.addClaim(m.Verb == "update" && !known, "creates no row (update)")
	m.addClaim(m.Verb == "delete" && !known, "makes no key exist (delete)")
	finishesLater := m.Verb == "pass" && m.sql != nil && m.sql.Code.First(origin.Later) != nil
	m.addClaim(finishesLater, "its caller invalidates whatever it changes (pass)")
	m.addClaim(m.Write == nil && m.Verb != "tx" && !known && !finishesLater, "changes no row (%s)", m.Verb)
	m.addClaim(m.Write != nil && m.Tenant != nil && !known, "changes only its own tenant's rows (context)")
	m.addClaim(m.Write != nil && m.Tenant != nil && known && m.sql.IsUnderPolicies(),
		"runs as a role that row-level security applies to")
	for _, param := range m.Params {
		m.addClaim(m.ignores(param), "gets no transaction from %s (ignore)", param.Name)
	}
	m.addClaim(m.Verb == "scan", "lists every key that exists (scan)")
	if m.Batch != nil {
		m.addClaim(true, "returns the rows that %s would (batch)", m.Batch.Read.Name)
	}
	if d, _ := m.inherited("refused"); m.Write != nil && d != nil {
		m.addClaim(d.Args.Source != "none", "has written nothing if it fails with %s (refused)", d.Args)
	}
	if m.Read != nil {
		m.listClaimsOnCode()
		m.listClaimsOfRead(known)
	}
}

func (m *method) listClaimsOfTables() {
	if d, _ := m.inherited("tables"); m.ByHand {
		m.addClaim(m.Read != nil, "reads only %s, besides what its code shows (tables)", d.Args)
		m.addClaim(m.Write != nil, "changes only %s, besides what its code shows (tables)", d.Args)
	}
}

// listClaimsOnCode records what a get promises of the origin's code.
func (m *method) listClaimsOnCode() {
	unseen := slices.ContainsFunc(m.sources, func(code *origin.Method) bool { return code.Opaque() != nil })
	m.addClaim(m.HasContext() && (unseen || m.sources == nil),
		"takes nothing from its context that cache:context does not list")
	for _, code := range m.sources {
		if varies := code.Varies(); varies != nil {
			m.addClaim(true, "gives the same result although it %s (get)", m.repo.describe(varies))
		}
		if skipped := code.First(origin.Changes, origin.MustRun); skipped != nil {
			m.addClaim(true, "need not run on a hit although it %s (get)", m.repo.describe(skipped))
		}
	}
}

// listClaimsOfRead records what its other directives promise. known says that all its SQL is understood.
func (m *method) listClaimsOfRead(known bool) {
	read := m.Read
	m.addClaim(read.Connection != nil, "gives the same result on each connection that it is given")
	for _, d := range m.All("key") {
		m.addClaim(strings.ContainsAny(d.Args.Source, "-("),
			"gives the same result for all calls with one key (key %s)",
			d.Args)
	}
	m.addClaim(m.Read.FoldGiven && hasString(read.Key) && (m.sql == nil || !m.sql.Exact(len(read.Key))),
		"compares strings as its fold says")
	if d := m.Find("via"); d != nil {
		m.addClaim(m.sql == nil || !m.sql.CanPointTo(m.repo.byName[read.Via.Read.Name].sql),
			"finds a row by what that row holds, and by nothing else (via %s)", read.Via.Read.Name)
	}
	m.addClaim(read.Filter != nil && read.Via == nil && !known,
		"gets no key from an update that does not name it (bloom)")
	m.addClaim(read.Shared, "has results that no caller changes (shared)")
	if d, _ := m.inherited("on"); d != nil && read.Lag == 0 {
		others := slices.Concat([]string{m.repo.Name}, read.On)
		if m.sql != nil {
			others = append(others, "or a repository that has tables")
		}
		m.addClaim(true, "changes only through %s (on)", strings.Join(others, ", "))
	}
}
