package postgres

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/syntax"
)

// maxTargets bounds the tables that one foreign key may point to, where its name is computed.
const maxTargets = 16

// addConstraint adds a constraint of the table, or of the column def.
func (r *replay) addConstraint(t *catalog.Table, def *ast.ColumnDef, c *ast.Constraint) {
	columns := t.Find(append(syntax.Names(slices.Concat(c.Keys, c.FkAttrs)), def.GetColname())...)
	for _, column := range columns {
		// An insert that leaves such a column out can succeed only by a default that the schema does not show.
		if c.Contype == ast.ConstrType_CONSTR_NOTNULL || c.Contype == ast.ConstrType_CONSTR_PRIMARY {
			column.StartsNull = false
		}
	}
	switch c.Contype {
	case ast.ConstrType_CONSTR_DEFAULT:
		r.setColumnDefault(columns[0], c.RawExpr)
	case ast.ConstrType_CONSTR_IDENTITY:
		columns[0].StartsNull = false
	case ast.ConstrType_CONSTR_GENERATED:
		columns[0].Generated, columns[0].Inputs, columns[0].StartsNull = c.RawExpr, t.Mentioned(c.RawExpr), false
	case ast.ConstrType_CONSTR_CHECK, ast.ConstrType_CONSTR_EXCLUSION:
		r.bind(c.RawExpr)
		t.Checks = append(t.Checks, &catalog.Check{Name: c.Conname, Expression: c.RawExpr})
	case ast.ConstrType_CONSTR_PRIMARY, ast.ConstrType_CONSTR_UNIQUE:
		r.addKey(t, columns, c, isLax(def, c))
	case ast.ConstrType_CONSTR_FOREIGN:
		r.addForeignKey(t, columns, c, isLax(def, c))
	}
}

var laxAttributes = []ast.ConstrType{
	ast.ConstrType_CONSTR_ATTR_DEFERRABLE, ast.ConstrType_CONSTR_ATTR_DEFERRED, ast.ConstrType_CONSTR_ATTR_NOT_ENFORCED,
}

// isLax reports whether a constraint, of the column def if that is not nil, may be checked later or never.
func isLax(def *ast.ColumnDef, c *ast.Constraint) bool {
	return c.Deferrable || c.Initdeferred || slices.ContainsFunc(def.GetConstraints(), func(node *ast.Node) bool {
		return slices.Contains(laxAttributes, node.GetConstraint().GetContype())
	})
}

// alterForeignKeys validates one, or takes them all for lax, since any change may make one so.
func (r *replay) alterForeignKeys(t *catalog.Table, cmd *ast.AlterTableCmd) {
	for _, key := range t.ForeignKeys {
		if cmd.Subtype == ast.AlterTableType_AT_AlterConstraint {
			key.Lax = true
		} else if key.Name == cmd.Name && !key.Guessed && !r.maybe {
			key.Unvalidated = false
		}
	}
}

func (r *replay) addForeignKey(t *catalog.Table, columns []*catalog.Column, c *ast.Constraint, lax bool) {
	if len(r.meanings(c.Pktable)) > maxTargets {
		r.refuse("this foreign key points to a table whose name is computed")
		return
	}
	declared := catalog.ForeignKey{
		Label: r.label(t, c.Conname, catalog.Names(columns), "fkey"), Where: r.where(c.Location),
		Table: t, Columns: columns, Cleared: columns,
		OnDelete: catalog.Action(c.FkDelAction), OnUpdate: catalog.Action(c.FkUpdAction), Doubtful: r.maybe,
		Unvalidated: c.SkipValidation, Lax: lax || !c.IsEnforced || c.FkWithPeriod,
	}
	if len(c.FkDelSetCols) > 0 {
		declared.Cleared = t.Find(syntax.Names(c.FkDelSetCols)...)
	}
	r.with(c.Pktable, func(to *catalog.Table) {
		key := declared
		key.To, key.ToColumns = to, to.Find(syntax.Names(c.PkAttrs)...)
		i := slices.IndexFunc(to.Keys, func(k *catalog.Key) bool { return k.Primary })
		if i >= 0 && key.ToColumns == nil {
			key.ToColumns = to.Keys[i].Columns
		}
		if len(key.ToColumns) != len(columns) ||
			slices.ContainsFunc(catalog.Names(key.ToColumns), syntax.HasPlaceholder) {
			key.ToColumns = nil
		}
		key.Link()
	})
}

func (r *replay) addKey(t *catalog.Table, columns []*catalog.Column, c *ast.Constraint, lax bool) {
	key := &catalog.Key{Columns: columns, Primary: c.Contype == ast.ConstrType_CONSTR_PRIMARY}
	key.Weak = r.maybe || lax || c.WithoutOverlaps
	switch i := slices.IndexFunc(t.Keys, func(k *catalog.Key) bool { return k.Name == c.Indexname }); {
	case c.Indexname != "" && i < 0:
		t.DoubtKeys(c.Indexname)
		return
	case c.Indexname != "":
		key.Label, key.Columns = r.label(t, cmp.Or(c.Conname, c.Indexname), nil, ""), t.Keys[i].Columns
		t.Keys = slices.Delete(t.Keys, i, i+1)
	case key.Primary:
		key.Label = r.label(t, c.Conname, nil, "pkey")
	default:
		key.Label = r.label(t, c.Conname, slices.Concat(catalog.Names(columns), syntax.Names(c.Including)), "key")
	}
	r.others[key.Name] = true
	t.Keys = append(t.Keys, key)
}

func (r *replay) createIndex(t *catalog.Table, create *ast.IndexStmt) {
	// With IF NOT EXISTS, an index of this name that is not unique may be there already.
	mayExist := create.IfNotExists && r.others[create.Idxname]
	if create.Idxname != "" {
		r.others[create.Idxname] = true
	}
	if !create.Unique || slices.ContainsFunc(t.Keys, func(k *catalog.Key) bool { return k.Name == create.Idxname }) {
		return
	}
	key := &catalog.Key{Weak: r.maybe || mayExist}
	if create.WhereClause != nil {
		require(key, t, create.WhereClause)
	}
	var names []string
	for _, node := range create.IndexParams {
		part := node.GetIndexElem()
		columns := t.Find(cmp.Or(part.Name, syntax.Bare(part.Expr.GetColumnRef().GetFields())))
		if len(columns) == 0 {
			mentioned := t.Mentioned(part.Expr)
			isLowered := syntax.Lowered(part.Expr).GetColumnRef() != nil && len(r.Functions("", "lower")) == 0
			key.Weak = key.Weak || !isLowered || len(part.Collation) > 0 || r.isLoose(part)
			key.Columns, key.Lowered = append(key.Columns, mentioned...), append(key.Lowered, mentioned...)
			names = append(names, cmp.Or(syntax.Bare(part.Expr.GetFuncCall().GetFuncname()), "expr"))
			continue
		}
		columns[0].LooseIndex = columns[0].LooseIndex || r.isLoose(part)
		// An index that tells apart what its column takes for equal lets a search find two rows.
		key.Weak = key.Weak || columns[0].Caseless && len(part.Collation)+len(part.Opclass) > 0
		key.Columns, names = append(key.Columns, columns[0]), append(names, columns[0].Name)
	}
	for _, node := range create.IndexIncludingParams {
		names = append(names, node.GetIndexElem().GetName())
	}
	key.Label = r.label(t, create.Idxname, names, "idx")
	t.Keys = append(t.Keys, key)
}

// require reads the condition of a partial index.
func require(k *catalog.Key, t *catalog.Table, predicate *ast.Node) {
	for _, part := range syntax.Conjuncts(predicate) {
		column, literal := syntax.Required(part)
		found := t.Column(syntax.Bare(column.GetColumnRef().GetFields()))
		k.Weak, k.Only = k.Weak || found == nil, append(k.Only, catalog.Requirement{Column: found, Literal: literal})
	}
}

// isLoose reports whether an index may take different values of a column for equal.
func (r *replay) isLoose(part *ast.IndexElem) bool {
	if len(part.Collation) > 0 && !r.deterministic(part.Collation) {
		return true
	}
	return len(part.Opclass) > 0 && !strings.HasSuffix(syntax.Bare(part.Opclass), "_pattern_ops")
}
