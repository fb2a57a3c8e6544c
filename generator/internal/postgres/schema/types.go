package schema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

// A Type is the type of a column or a parameter.
type Type struct {
	Kind summary.Kind
	// Caseless says that it is text, of which different strings can be equal.
	Caseless bool
	// Limit, unless it is 0, is the number of characters to which it cuts text.
	Limit int
	// Expressions are a domain's default and checks.
	Expressions []*ast.Node
	// base is the type that a domain or an array is made of.
	base *Type
}

// char(n) is missing because it ignores trailing spaces.
var builtinKinds = map[string]summary.Kind{
	"int2": summary.Integer, "int4": summary.Integer, "int8": summary.Integer,
	"serial2": summary.Integer, "serial4": summary.Integer, "serial8": summary.Integer,
	"smallserial": summary.Integer, "serial": summary.Integer, "bigserial": summary.Integer,
	"bool": summary.Boolean, "uuid": summary.UUID, "text": summary.Text, "varchar": summary.Text,
}

// Type returns the named type.
func (s *Schema) Type(name *ast.TypeName) *Type {
	if len(name.GetArrayBounds()) > 0 {
		return &Type{base: s.Element(name)}
	}
	return s.Element(name)
}

// Element is like Type, but gives the elements' type for an array.
func (s *Schema) Element(name *ast.TypeName) *Type {
	if name.GetPctType() {
		return &Type{}
	}
	qualifier, bare := syntax.Name(name.GetNames())
	if own := s.types[bare]; own != nil && qualifier != "pg_catalog" {
		return own
	}
	t := &Type{Caseless: bare == "citext"}
	if isCatalog(qualifier) {
		t.Kind = builtinKinds[bare]
	}
	if t.Kind == summary.Text && len(name.Typmods) > 0 {
		t.Limit = int(name.Typmods[0].GetAConst().GetIval().GetIval())
		if t.Limit == 0 {
			t.Kind = summary.Inexact
		}
	}
	return t
}

// IsDomain reports whether a value keeps t's limit wherever it has the type. That of varchar(n) is the column's.
func (t *Type) IsDomain() bool { return t.base != nil }

// parameterType returns the type of a function's parameter or result, whose length PostgreSQL ignores.
func (r *replay) parameterType(name *ast.TypeName) *Type {
	t := r.Type(name)
	if t.Limit > 0 && !t.IsDomain() {
		return &Type{Kind: t.Kind}
	}
	return t
}

func (r *replay) setType(column *Column, def *ast.ColumnDef) {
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
	domain := &Type{Kind: base.Kind, Caseless: base.Caseless, Limit: base.Limit, base: base}
	if create.CollClause != nil && !r.deterministic(create.CollClause.Collname) {
		domain.Kind, domain.Caseless = summary.Inexact, true
	}
	r.bind(create.Constraints...)
	domain.Expressions = slices.Concat(base.Expressions, create.Constraints)
	r.defineType(syntax.Bare(create.Domainname), domain)
}

func (r *replay) defineType(name string, t *Type) {
	switch other := r.types[name]; {
	case other == nil:
		r.types[name] = t
	case other.Kind != t.Kind || other.Limit != t.Limit:
		other.Kind = summary.Inexact // two schemas disagree on the name
		fallthrough
	default:
		other.Expressions = append(other.Expressions, t.Expressions...)
	}
}

func (r *replay) alterDomain(alter *ast.AlterDomainStmt) {
	if domain := r.types[syntax.Bare(alter.TypeName)]; domain != nil {
		r.bind(alter.Def)
		domain.Expressions = append(domain.Expressions, alter.Def)
	}
}

// dropType forgets a type. With CASCADE, its columns go too.
func (r *replay) dropType(name string) {
	dropped := r.types[name]
	if dropped == nil {
		return
	}
	delete(r.types, name)
	for _, t := range r.Tables() {
		for _, column := range t.Columns {
			for of := column.Type; of != nil; of = of.base {
				// The name may be another schema's, so the column only loses its place and its kind.
				if of == dropped {
					t.Open, column.Type = true, &Type{Expressions: column.Type.Expressions}
				}
			}
		}
	}
}
