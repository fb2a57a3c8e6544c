package derive

import (
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/model"
)

// A tenancy is where a method's statements put one part of its tenant.
type tenancy struct {
	// columns holds those that the part fixes in each access, both before and after.
	columns map[*summary.Access][]string
	// schema says that the part is the whole search path, and that no table is named with its schema.
	schema bool
}

// FindTenant notes in each access where the statements put the method's tenant. An accessor may be nil.
func (m *Method) FindTenant(accessors []*origin.Accessor) {
	if slices.Contains(accessors, nil) {
		return
	}
	var parts []tenancy
	for i, accessor := range accessors {
		parts = append(parts, m.tenancyOf(accessor, m.Tenant.Parts[i]))
	}
	for _, access := range m.Accesses {
		// A place has one way for each part, so a write and a read that share one agree on them all.
		places := []string{""}
		for _, part := range parts {
			var longer []string
			for _, place := range places {
				for _, way := range part.ways(access) {
					longer = append(longer, strings.TrimPrefix(place+", "+way, ", "))
				}
			}
			places = longer
		}
		access.Tenancy.Places = places
	}
}

func (t tenancy) ways(access *summary.Access) (ways []string) {
	for _, column := range sorted(t.columns[access]) {
		ways = append(ways, "column "+column)
	}
	if t.schema {
		ways = append(ways, "schema")
	}
	return ways
}

func (m *Method) tenancyOf(accessor *origin.Accessor, part model.KeyPart) tenancy {
	isSent := func(statement *origin.Statement, v summary.Value) bool {
		return v.Source == summary.Argument && accessor.Sends(statement, v.N)
	}
	// A setting holds the tenant if nothing else is ever put there.
	holds := map[string]bool{}
	for i, statement := range slices.Concat(m.Code.Statements, m.Code.Setup) {
		for _, set := range m.unbound[i].Sets {
			before, seen := holds[set.Name]
			holds[set.Name] = (before || !seen) && isSent(statement, set.Value)
		}
	}
	if _, setsAny := holds[""]; setsAny {
		clear(holds)
	}
	found := tenancy{columns: map[*summary.Access][]string{}, schema: holds["search_path"] && !m.Qualified}
	for i, statement := range m.Code.Statements {
		for j, access := range m.unbound[i].Accesses {
			for column, fix := range access.Fixed {
				isTenant := func(v summary.Value) bool {
					return v.Through == summary.Column{} &&
						(isSent(statement, v) || v.Source == summary.Session && holds[v.Name])
				}
				bound := m.statements[i].Accesses[j]
				if fix.Kind == summary.KindOf(part.Shape.Type) && slices.ContainsFunc(fix.Values, isTenant) {
					found.columns[bound] = append(found.columns[bound], column)
				}
			}
		}
	}
	return found
}

// IsUnderPolicies reports whether a setting, as row-level security uses one, keeps an access to its tenant.
func (m *Method) IsUnderPolicies() bool {
	return slices.ContainsFunc(m.Hazards, func(h summary.Hazard) bool { return h.Kind == summary.Setting })
}
