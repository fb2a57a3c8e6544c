package catalog

import (
	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A Type is the type of a column or a parameter.
type Type struct {
	Kind summary.Kind
	// Caseless says that it is text, of which different strings can be equal.
	Caseless bool
	// Limit, unless it is 0, is the number of characters to which it cuts text.
	Limit int
	// Wide says that it holds any int64, on a server that may clamp an integer to fit.
	Wide bool
	// Expressions are a domain's default and checks.
	Expressions []*ast.Node
	// Base is the type that a domain or an array is made of.
	Base *Type
}

// builtinKinds has the types as trees name them. char(n) is missing because it ignores trailing spaces.
var builtinKinds = map[string]summary.Kind{
	"int2": summary.Integer, "int4": summary.Integer, "int8": summary.Integer,
	"serial2": summary.Integer, "serial4": summary.Integer, "serial8": summary.Integer,
	"smallserial": summary.Integer, "serial": summary.Integer, "bigserial": summary.Integer,
	"bool": summary.Boolean, "uuid": summary.UUID, "text": summary.Text, "varchar": summary.Text,
}

// Type returns the named type.
func (c *Catalog) Type(name *ast.TypeName) *Type {
	if len(name.GetArrayBounds()) > 0 {
		return &Type{Base: c.Element(name)}
	}
	return c.Element(name)
}

// Element is like Type, but gives the elements' type for an array.
func (c *Catalog) Element(name *ast.TypeName) *Type {
	if name.GetPctType() {
		return &Type{}
	}
	qualifier, bare := syntax.Name(name.GetNames())
	if own := c.Types[bare]; own != nil && qualifier != "pg_catalog" {
		return own
	}
	t := &Type{Caseless: bare == "citext"}
	if qualifier == "" || qualifier == "pg_catalog" {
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
func (t *Type) IsDomain() bool { return t.Base != nil }
