package mysql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/format"
	protocol "github.com/sqlc-dev/marino/mysql"
	"github.com/sqlc-dev/marino/types"

	"github.com/cachewright/cachewright/generator/internal/analysis"
	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// A collation is what a column, a table or a database says of its own. Either part may be "".
type collation struct{ charset, name string }

// exactName stands for the collations of text under which only the same bytes are equal. Any other _bin one ignores
// trailing spaces, and a _cs one also takes a letter and its accent for the accented letter.
const exactName = "utf8mb4_0900_bin"

// knownCollation returns a collation that the parser knows, and that is as exact as this one.
func knownCollation(name string) string {
	switch name {
	case "binary":
		return name
	case exactName, "utf8mb4_nopad_bin":
		return exactName
	}
	return "utf8mb4_general_ci"
}

// isExact is given that of the default. No character set of text has an exact collation for its own default.
func (c collation) isExact(byDefault bool) bool {
	if c == (collation{}) {
		return byDefault
	}
	return c.name == exactName || strings.EqualFold(cmp.Or(c.name, c.charset), "binary")
}

func databaseCollation(options []*ast.DatabaseOption) (c collation) {
	for _, option := range options {
		switch option.Tp {
		case ast.DatabaseOptionCharset:
			c.charset = option.Value
		case ast.DatabaseOptionCollate:
			c.name = option.Value
		}
	}
	return c
}

// typeOf also reports whether the type has a collation. CHAR and BINARY pad their values, TEXT cuts spaces at a
// number of bytes, and an ENUM takes '1' for its first element. So none of those is of an exact kind.
func typeOf(t *types.FieldType) (_ *catalog.Type, isCollated bool) {
	isBinary := t.GetCharset() == "binary"
	switch t.GetType() {
	case protocol.TypeTiny, protocol.TypeShort, protocol.TypeInt24, protocol.TypeLong, protocol.TypeLonglong:
		if t.GetType() == protocol.TypeTiny && t.GetFlen() == 1 {
			return &catalog.Type{Kind: summary.Boolean}, false
		}
		isWide := t.GetType() == protocol.TypeLonglong && t.GetFlag()&(protocol.UnsignedFlag|protocol.ZerofillFlag) == 0
		return &catalog.Type{Kind: summary.Integer, Wide: isWide}, false
	case protocol.TypeVarchar:
		if isBinary {
			return &catalog.Type{Kind: summary.Text}, false
		} else if t.GetFlen() > 0 {
			return &catalog.Type{Kind: summary.Text, Limit: t.GetFlen()}, true
		}
	case protocol.TypeTinyBlob, protocol.TypeBlob, protocol.TypeMediumBlob, protocol.TypeLongBlob:
		if isBinary {
			return &catalog.Type{Kind: summary.Text}, false
		}
		return &catalog.Type{}, true
	case protocol.TypeString, protocol.TypeEnum, protocol.TypeSet:
		if slices.Equal(t.GetElems(), []string{uuidElement}) {
			return &catalog.Type{Kind: summary.UUID}, false
		}
		return &catalog.Type{}, !isBinary
	}
	return &catalog.Type{}, false
}

// describe returns the column that a definition gives, apart from its keys and its expression.
func describe(definition *ast.ColumnDef, isExactByDefault bool) (c catalog.Column) {
	has := func(kinds ...ast.ColumnOptionType) bool {
		return slices.ContainsFunc(definition.Options, func(o *ast.ColumnOption) bool {
			return slices.Contains(kinds, o.Tp)
		})
	}
	collation, hasDefault := collation{definition.Tp.GetCharset(), definition.Tp.GetCollate()}, false
	for _, option := range definition.Options {
		switch option.Tp {
		case ast.ColumnOptionCollate:
			collation.name = option.StrValue
		case ast.ColumnOptionDefaultValue:
			value, isConstant := option.Expr.(*ast.ValueExprBase)
			hasDefault = !isConstant || value.GetValue() != nil
		}
	}
	kind, isCollated := typeOf(definition.Tp)
	isPadded := protocol.HasBinaryFlag(definition.Tp.GetFlag()) // VARCHAR BINARY has a _bin collation
	c.Type, c.Caseless = kind, isCollated && !collation.isExact(isExactByDefault && !isPadded)
	c.AutoIncrement, c.SetOnUpdate = has(ast.ColumnOptionAutoIncrement), has(ast.ColumnOptionOnUpdate)
	isRequired := has(ast.ColumnOptionNotNull, ast.ColumnOptionPrimaryKey, ast.ColumnOptionAutoIncrement)
	switch definition.Tp.GetType() {
	case protocol.TypeTimestamp:
		// Without explicit_defaults_for_timestamp, as on MariaDB before 10.10, it follows the clock unasked.
		isRequired = !has(ast.ColumnOptionNull)
		c.SetOnUpdate = c.SetOnUpdate || isRequired && !has(ast.ColumnOptionDefaultValue)
	case protocol.TypeDate, protocol.TypeDatetime:
		c.ZeroIsNull = isRequired
	}
	c.StartsNull = !isRequired && !hasDefault && !has(ast.ColumnOptionGenerated)
	return c
}

// redefine gives a column a definition. Keys go on pointing to it.
func (r *replay) redefine(t *table, column *catalog.Column, definition *ast.ColumnDef, position *ast.ColumnPosition) {
	// The parser keeps no sign that a type has a character set of its own by being NATIONAL.
	next := describe(definition, t.isExact && !r.tokens.mentions("national", "nchar", "nvarchar"))
	next.Name, next.LooseIndex = column.Name, column.LooseIndex
	if r.maybe && column.Type != nil {
		next = either(next, *column)
	} else {
		delete(t.generated, column)
	}
	*column = next
	r.place(t, column, position)
	self := []*ast.IndexPartSpecification{{Column: &ast.ColumnName{Name: ast.NewCIStr(column.Name)}}}
	for _, option := range definition.Options {
		switch option.Tp {
		case ast.ColumnOptionPrimaryKey:
			r.addConstraint(t, &ast.Constraint{Tp: ast.ConstraintPrimaryKey, Keys: self})
		case ast.ColumnOptionUniqKey:
			r.addConstraint(t, &ast.Constraint{Tp: ast.ConstraintUniq, Keys: self})
		case ast.ColumnOptionReference:
			// MySQL 8 ignores it, and MariaDB does not.
			r.addReference(t, &ast.Constraint{Keys: self, Refer: option.Refer}).Doubtful = true
			t.hasUnsureNumbers = true
		case ast.ColumnOptionGenerated:
			t.generated[column] = option.Expr
		case ast.ColumnOptionInvisible: // neither * nor an insert with no list has it
			t.Open = true
		}
	}
}

// either returns a column that may have the definition of a or of b.
func either(a, b catalog.Column) catalog.Column {
	if a.Type.Kind != b.Type.Kind || a.Type.Limit != b.Type.Limit || a.Type.Wide != b.Type.Wide ||
		a.AutoIncrement != b.AutoIncrement {
		a.Type = &catalog.Type{}
	}
	a.Inputs, a.StartsNull, a.AutoIncrement = b.Inputs, a.StartsNull && b.StartsNull, a.AutoIncrement && b.AutoIncrement
	a.SetOnUpdate, a.ZeroIsNull = a.SetOnUpdate || b.SetOnUpdate, a.ZeroIsNull || b.ZeroIsNull
	a.Caseless = a.Caseless || b.Caseless
	return a
}

// convert gives each column of text the table's collation.
func (t *table) convert(maybe bool) {
	for _, column := range t.Columns {
		if column.Caseless || column.Type.Limit > 0 {
			column.Caseless = !t.isExact || maybe && column.Caseless
		}
	}
}

// resolveInputs finds the columns that the generated ones are made from, by the names that they have now.
func (t *table) resolveInputs() {
	for _, column := range t.Columns {
		if t.generated[column] == nil {
			continue
		}
		for _, name := range columnsIn(t.generated[column]) {
			if input := columnOf(t.Table, name.Name.O); input != nil && !slices.Contains(column.Inputs, input) {
				column.Inputs = append(slices.Clip(column.Inputs), input)
			}
		}
	}
}

// plainEngines keep their own rows, and have no transactions.
var plainEngines = []string{"myisam", "aria", "archive", "csv", "memory"}

func (r *replay) finishColumns(t *table) {
	if !t.isInnoDB() && !slices.Contains(plainEngines, t.engine) {
		t.Unknown = "has the engine " + t.engine
	}
	t.resolveInputs()
	for _, column := range t.Columns {
		if !t.isInnoDB() { // even in strict mode it adjusts the values of all rows but a statement's first
			column.Type = &catalog.Type{}
		}
		if t.generated[column] != nil {
			r.finishGenerated(t, column)
		}
	}
	for _, key := range t.Keys {
		for _, column := range key.Columns {
			column.StartsNull = column.StartsNull && !key.Primary
		}
	}
}

func (r *replay) finishGenerated(t *table, column *catalog.Column) {
	for i := 0; i < len(column.Inputs); i++ {
		for _, input := range column.Inputs[i].Inputs {
			if !slices.Contains(column.Inputs, input) {
				column.Inputs = append(slices.Clip(column.Inputs), input)
			}
		}
	}
	var source strings.Builder
	err := t.generated[column].Restore(format.NewRestoreCtx(format.DefaultRestoreFlags, &source))
	column.Generated = syntax.String(source.String()) // the analysis only spells it

	// MariaDB lets a virtual column call a function such as NOW.
	restater := newRestater(r.Catalog, parsed{})
	s := analysis.Summarize(r.Catalog, "SELECT "+restater.expression(t.generated[column]))
	if err != nil || restater.problem != "" || s.ReadsAny != "" || s.Hazards != nil {
		t.Unsteady = "has " + column.Name + ", a generated column that may depend on more than its row"
	}
}
