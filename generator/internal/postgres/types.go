package postgres

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// parameterType returns the type of a function's parameter or result, whose length PostgreSQL ignores.
func (r *replay) parameterType(name *ast.TypeName) *catalog.Type {
	t := r.Type(name)
	if t.Limit > 0 && !t.IsDomain() {
		return &catalog.Type{Kind: t.Kind}
	}
	return t
}

func (r *replay) setType(column *catalog.Column, def *ast.ColumnDef) {
	column.Type = r.Type(def.TypeName)
	isSerial := strings.Contains(syntax.Bare(def.TypeName.GetNames()), "serial")
	column.StartsNull = column.StartsNull && column.Type.Kind != summary.Inexact && !column.Type.IsDomain() && !isSerial
	column.Caseless = column.Type.Caseless || def.CollClause != nil && !r.deterministic(def.CollClause.Collname)
}

// builtinCollation matches the collations that come with PostgreSQL, which are all deterministic.
var builtinCollation = regexp.MustCompile(`^(default|C|POSIX|ucs_basic|unicode|pg_c_utf8|pg_unicode_fast|C\.\S+|` +
	`[a-z]{2,3}_[A-Z]{2}([.@]\S+)?|\S+-x-icu)$`)

func (r *replay) deterministic(name []*ast.Node) bool {
	if deterministic, defined := r.collations[syntax.Bare(name)]; defined {
		return deterministic
	}
	return builtinCollation.MatchString(syntax.Bare(name))
}

func (r *replay) createCollation(create *ast.DefineStmt) {
	deterministic := true
	if from := syntax.Option(create.Definition, "from"); from != nil {
		deterministic = r.deterministic(from.GetList().GetItems())
	}
	if value := syntax.Option(create.Definition, "deterministic"); value != nil {
		deterministic = syntax.IsOn(value)
	}
	// Two schemas may each have a collation of this name.
	before, defined := r.collations[syntax.Bare(create.Defnames)]
	r.collations[syntax.Bare(create.Defnames)] = deterministic && (before || !defined)
}

func (r *replay) createDomain(create *ast.CreateDomainStmt) {
	base := r.Type(create.TypeName)
	domain := &catalog.Type{Kind: base.Kind, Caseless: base.Caseless, Limit: base.Limit, Base: base}
	if create.CollClause != nil && !r.deterministic(create.CollClause.Collname) {
		domain.Kind, domain.Caseless = summary.Inexact, true
	}
	r.bind(create.Constraints...)
	domain.Expressions = slices.Concat(base.Expressions, create.Constraints)
	r.defineType(syntax.Bare(create.Domainname), domain)
}

func (r *replay) defineType(name string, t *catalog.Type) {
	switch other := r.Types[name]; {
	case other == nil:
		r.Types[name] = t
	case other.Kind != t.Kind || other.Limit != t.Limit:
		other.Kind = summary.Inexact // two schemas disagree on the name
		fallthrough
	default:
		other.Expressions = append(other.Expressions, t.Expressions...)
	}
}

func (r *replay) alterDomain(alter *ast.AlterDomainStmt) {
	if domain := r.Types[syntax.Bare(alter.TypeName)]; domain != nil {
		r.bind(alter.Def)
		domain.Expressions = append(domain.Expressions, alter.Def)
	}
}

// dropType forgets a type. With CASCADE, its columns go too.
func (r *replay) dropType(name string) {
	dropped := r.Types[name]
	if dropped == nil {
		return
	}
	delete(r.Types, name)
	for _, t := range r.Tables() {
		for _, column := range t.Columns {
			for of := column.Type; of != nil; of = of.Base {
				// The name may be another schema's, so the column only loses its place and its kind.
				if of == dropped {
					t.Open, column.Type = true, &catalog.Type{Expressions: column.Type.Expressions}
				}
			}
		}
	}
}
