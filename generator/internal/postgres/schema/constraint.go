package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/cachewright/cachewright/generator/internal/postgres/syntax"
)

// addConstraint adds a constraint of the table, or of the column def.
func (r *replay) addConstraint(t *Table, def *ast.ColumnDef, c *ast.Constraint, in *source) {
	columns := t.columns(append(syntax.Names(slices.Concat(c.Keys, c.FkAttrs)), def.GetColname())...)
	switch c.Contype {
	case ast.ConstrType_CONSTR_DEFAULT:
		r.setDefault(columns[0], c.RawExpr)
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
		key := &ForeignKey{
			Name: cmp.Or(c.Conname, t.defaultName(Names(columns), "fkey")), Where: r.where(in, c.Location), Table: t, Columns: columns,
			OnDelete: Action(c.FkDelAction), OnUpdate: Action(c.FkUpdAction), Cleared: columns,
		}
		if len(c.FkDelSetCols) > 0 {
			key.Cleared = t.columns(syntax.Names(c.FkDelSetCols)...)
		}
		r.with(c.Pktable, func(to *Table) {
			key.To, key.ToColumns = to, to.columns(syntax.Names(c.PkAttrs)...)
			if i := slices.IndexFunc(to.Keys, func(k *Key) bool { return k.Primary }); i >= 0 && key.ToColumns == nil {
				key.ToColumns = to.Keys[i].Columns
			}
			if len(key.ToColumns) != len(columns) {
				key.ToColumns = nil
			}
			key.link()
		})
	}
}

func (r *replay) addKey(t *Table, columns []*Column, c *ast.Constraint, deferrable bool) {
	key := &Key{Name: c.Conname, Columns: columns, Primary: c.Contype == ast.ConstrType_CONSTR_PRIMARY}
	key.Weak = r.maybe || deferrable || c.Deferrable || c.Initdeferred || c.WithoutOverlaps
	switch i := slices.IndexFunc(t.Keys, func(k *Key) bool { return k.Name == c.Indexname }); {
	case c.Indexname != "" && i < 0:
		return
	case c.Indexname != "":
		key.Name, key.Columns = cmp.Or(key.Name, c.Indexname), t.Keys[i].Columns
		t.Keys = slices.Delete(t.Keys, i, i+1)
	case key.Name == "" && key.Primary:
		key.Name = t.defaultName(nil, "pkey")
	case key.Name == "":
		key.Name = t.defaultName(slices.Concat(Names(columns), syntax.Names(c.Including)), "key")
	}
	t.Keys = append(t.Keys, key)
}

func (r *replay) createIndex(t *Table, create *ast.IndexStmt) {
	if !create.Unique || slices.ContainsFunc(t.Keys, func(k *Key) bool { return k.Name == create.Idxname }) {
		return
	}
	key := &Key{Weak: r.maybe || create.WhereClause != nil}
	for _, node := range create.IndexParams {
		part := node.GetIndexElem()
		columns := t.columns(cmp.Or(part.Name, syntax.Bare(part.Expr.GetColumnRef().GetFields())))
		if len(columns) == 0 {
			key.Weak, key.Columns = true, append(key.Columns, t.mentioned(part.Expr)...)
			continue
		}
		if len(part.Collation) > 0 && !r.deterministic(part.Collation) || len(part.Opclass) > 0 && !strings.HasSuffix(syntax.Bare(part.Opclass), "_pattern_ops") {
			columns[0].LooseIndex = true
		}
		key.Columns = append(key.Columns, columns[0])
	}
	names := Names(key.Columns)
	for _, node := range create.IndexIncludingParams {
		names = append(names, node.GetIndexElem().GetName())
	}
	key.Name = cmp.Or(create.Idxname, t.defaultName(names, "idx"))
	t.Keys = append(t.Keys, key)
}

func (k *ForeignKey) link() {
	k.Table.ForeignKeys, k.To.Referrers = append(k.Table.ForeignKeys, k), append(k.To.Referrers, k)
}

func (k *ForeignKey) unlink() {
	k.Table.ForeignKeys, k.To.Referrers = without(k.Table.ForeignKeys, k), without(k.To.Referrers, k)
}

func (r *replay) dropConstraint(t *Table, name string, ifExists bool) {
	if !ifExists && !t.hasConstraint(name) {
		t.doubtKeys(name)
	}
	t.Keys = slices.DeleteFunc(t.Keys, func(k *Key) bool { return k.Name == name })
	if r.maybe {
		return
	}
	t.Checks = slices.DeleteFunc(t.Checks, func(c *Check) bool { return c.Name == name })
	for _, key := range t.ForeignKeys {
		if key.Name == name {
			key.unlink()
		}
	}
}

// doubtKeys is for the drop of a name that is not known. It may be a key's, which PostgreSQL
// numbered because another table had taken the plain name.
func (t *Table) doubtKeys(dropped string) {
	for _, key := range t.Keys {
		key.Weak = key.Weak || strings.TrimRight(key.Name, "0123456789") == strings.TrimRight(dropped, "0123456789")
	}
}

func (t *Table) hasConstraint(name string) bool {
	return slices.ContainsFunc(t.Keys, func(k *Key) bool { return k.Name == name }) ||
		slices.ContainsFunc(t.ForeignKeys, func(k *ForeignKey) bool { return k.Name == name })
}

// defaultName returns the name that PostgreSQL gives a constraint, which a later migration may drop it by.
func (t *Table) defaultName(columns []string, suffix string) string {
	const maxName = 63
	for n, label := 1, suffix; ; n, label = n+1, suffix+strconv.Itoa(n) {
		table, middle := t.Name, strings.Join(columns, "_")
		for len(table)+min(1, len(middle))+len(middle)+1+len(label) > maxName {
			if len(table) > len(middle) {
				table = table[:len(table)-1]
			} else {
				middle = middle[:len(middle)-1]
			}
		}
		parts := slices.DeleteFunc([]string{table, middle, label}, func(part string) bool { return part == "" })
		if name := strings.ToValidUTF8(strings.Join(parts, "_"), ""); !t.hasConstraint(name) {
			return name
		}
	}
}
