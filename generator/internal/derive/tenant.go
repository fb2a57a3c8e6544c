package derive

import (
	"slices"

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

// FindTenant works out where the statements put each part of the method's tenant. An accessor may be nil.
func (m *Method) FindTenant(accessors []*origin.Accessor) {
	for i, accessor := range accessors {
		found := tenancy{columns: map[*summary.Access][]string{}}
		if accessor != nil {
			found = m.tenancyOf(accessor, m.Tenant.Parts[i])
		}
		m.tenancies = append(m.tenancies, found)
	}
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
					return isSent(statement, v) || v.Source == summary.Session && holds[v.Name]
				}
				bound := m.statements[i].Accesses[j]
				if fix.Kind == kindOf(part.Shape.Type) && slices.ContainsFunc(fix.Values, isTenant) {
					found.columns[bound] = append(found.columns[bound], column)
				}
			}
		}
	}
	return found
}

// keepsToTenant reports whether all that a write changes of a read is in rows that only its own tenant reads.
func (m *Method) keepsToTenant(read *Method) bool {
	for i, own := range m.tenancies {
		theirs := read.tenancies[i]
		if own.schema && theirs.schema {
			continue
		}
		for _, w := range m.Accesses {
			for _, r := range read.Accesses {
				fixedInBoth := func(column string) bool { return slices.Contains(theirs.columns[r], column) }
				if w.Changes(r) && !slices.ContainsFunc(own.columns[w], fixedInBoth) {
					return false
				}
			}
		}
	}
	return true
}

// IsUnderPolicies reports whether a setting, as row-level security uses one, keeps an access to its tenant.
func (m *Method) IsUnderPolicies() bool {
	return slices.ContainsFunc(m.Hazards, func(h summary.Hazard) bool { return h.Kind == summary.Setting })
}
