package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
)

// maxTargets bounds the tables that one foreign key may point to, where its name is computed.
const maxTargets = 16

// addConstraint adds a constraint of the table, or of the column def.
func (r *replay) addConstraint(t *Table, def *ast.ColumnDef, c *ast.Constraint) {
	columns := t.columns(append(syntax.Names(slices.Concat(c.Keys, c.FkAttrs)), def.GetColname())...)
	switch c.Contype {
	case ast.ConstrType_CONSTR_DEFAULT:
		r.setColumnDefault(columns[0], c.RawExpr)
	case ast.ConstrType_CONSTR_GENERATED:
		columns[0].Generated, columns[0].Inputs = c.RawExpr, t.mentioned(c.RawExpr)
	case ast.ConstrType_CONSTR_CHECK, ast.ConstrType_CONSTR_EXCLUSION:
		r.bind(c.RawExpr)
		t.Checks = append(t.Checks, &Check{c.Conname, c.RawExpr})
	case ast.ConstrType_CONSTR_PRIMARY, ast.ConstrType_CONSTR_UNIQUE:
		r.addKey(t, columns, c, slices.ContainsFunc(def.GetConstraints(), func(node *ast.Node) bool {
			kind := node.GetConstraint().GetContype()
			return kind == ast.ConstrType_CONSTR_ATTR_DEFERRABLE || kind == ast.ConstrType_CONSTR_ATTR_DEFERRED
		}))
	case ast.ConstrType_CONSTR_FOREIGN:
		r.addForeignKey(t, columns, c)
	}
}

func (r *replay) addForeignKey(t *Table, columns []*Column, c *ast.Constraint) {
	if len(r.meanings(c.Pktable)) > maxTargets {
		r.refuse("this foreign key points to a table whose name is computed")
		return
	}
	declared := ForeignKey{
		label: r.label(t, c.Conname, Names(columns), "fkey"), Where: r.where(c.Location),
		Table: t, Columns: columns, Cleared: columns,
		OnDelete: Action(c.FkDelAction), OnUpdate: Action(c.FkUpdAction), doubtful: r.maybe,
	}
	if len(c.FkDelSetCols) > 0 {
		declared.Cleared = t.columns(syntax.Names(c.FkDelSetCols)...)
	}
	r.with(c.Pktable, func(to *Table) {
		key := declared
		key.To, key.ToColumns = to, to.columns(syntax.Names(c.PkAttrs)...)
		if i := slices.IndexFunc(to.Keys, func(k *Key) bool { return k.Primary }); i >= 0 && key.ToColumns == nil {
			key.ToColumns = to.Keys[i].Columns
		}
		if len(key.ToColumns) != len(columns) || slices.ContainsFunc(Names(key.ToColumns), syntax.HasPlaceholder) {
			key.ToColumns = nil
		}
		key.link()
	})
}

func (r *replay) addKey(t *Table, columns []*Column, c *ast.Constraint, deferrable bool) {
	key := &Key{Columns: columns, Primary: c.Contype == ast.ConstrType_CONSTR_PRIMARY}
	key.Weak = r.maybe || deferrable || c.Deferrable || c.Initdeferred || c.WithoutOverlaps
	switch i := slices.IndexFunc(t.Keys, func(k *Key) bool { return k.Name == c.Indexname }); {
	case c.Indexname != "" && i < 0:
		t.doubtKeys(c.Indexname)
		return
	case c.Indexname != "":
		key.label, key.Columns = r.label(t, cmp.Or(c.Conname, c.Indexname), nil, ""), t.Keys[i].Columns
		t.Keys = slices.Delete(t.Keys, i, i+1)
	case key.Primary:
		key.label = r.label(t, c.Conname, nil, "pkey")
	default:
		key.label = r.label(t, c.Conname, slices.Concat(Names(columns), syntax.Names(c.Including)), "key")
	}
	r.others[key.Name] = true
	t.Keys = append(t.Keys, key)
}

func (r *replay) createIndex(t *Table, create *ast.IndexStmt) {
	// With IF NOT EXISTS, an index of this name that is not unique may be there already.
	mayExist := create.IfNotExists && r.others[create.Idxname]
	if create.Idxname != "" {
		r.others[create.Idxname] = true
	}
	if !create.Unique || slices.ContainsFunc(t.Keys, func(k *Key) bool { return k.Name == create.Idxname }) {
		return
	}
	key := &Key{Weak: r.maybe || mayExist || create.WhereClause != nil}
	var names []string
	for _, node := range create.IndexParams {
		part := node.GetIndexElem()
		columns := t.columns(cmp.Or(part.Name, syntax.Bare(part.Expr.GetColumnRef().GetFields())))
		if len(columns) == 0 {
			key.Weak, key.Columns = true, append(key.Columns, t.mentioned(part.Expr)...)
			names = append(names, cmp.Or(syntax.Bare(part.Expr.GetFuncCall().GetFuncname()), "expr"))
			continue
		}
		columns[0].LooseIndex = columns[0].LooseIndex || r.isLoose(part)
		key.Columns, names = append(key.Columns, columns[0]), append(names, columns[0].Name)
	}
	for _, node := range create.IndexIncludingParams {
		names = append(names, node.GetIndexElem().GetName())
	}
	key.label = r.label(t, create.Idxname, names, "idx")
	t.Keys = append(t.Keys, key)
}

// isLoose reports whether an index may take different values of a column for equal.
func (r *replay) isLoose(part *ast.IndexElem) bool {
	if len(part.Collation) > 0 && !r.deterministic(part.Collation) {
		return true
	}
	return len(part.Opclass) > 0 && !strings.HasSuffix(syntax.Bare(part.Opclass), "_pattern_ops")
}

func (k *ForeignKey) link() {
	k.Table.ForeignKeys, k.To.Referrers = append(k.Table.ForeignKeys, k), append(k.To.Referrers, k)
}

func (k *ForeignKey) unlink() {
	k.Table.ForeignKeys, k.To.Referrers = without(k.Table.ForeignKeys, k), without(k.To.Referrers, k)
}
