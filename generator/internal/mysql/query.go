package mysql

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sqlc-dev/marino/ast"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

const (
	// unknownColumns is an entry of a select list that leaves the places of its columns open.
	unknownColumns = `"#".*`
	byArgument     = "orders or groups by an argument, which may be the place of any column"
	// maxJoined is the most tables that the server joins.
	maxJoined = 61
)

func (r *restater) query(node ast.Node) string {
	defer r.enter()()
	switch n := node.(type) {
	case *ast.SelectStmt:
		return r.with(n.With) + r.selection(n)
	case *ast.SubqueryExpr:
		return r.query(n.Query)
	case *ast.SetOprStmt:
		return r.with(n.With) + r.combination([]ast.Node{n.SelectList}, n.OrderBy, n.Limit)
	case *ast.SetOprSelectList:
		return r.with(n.With) + r.combination(n.Selects, n.OrderBy, n.Limit)
	}
	return r.refuseNode(node)
}

// combination restates any set operation as a UNION, since the analysis takes them all alike.
func (r *restater) combination(parts []ast.Node, order *ast.OrderByClause, limit *ast.Limit) string {
	texts := each(parts, r.query)
	if len(texts) == 1 && order == nil && limit == nil {
		return texts[0]
	}
	if len(texts) == 1 {
		texts = append(texts, "SELECT") // keeps its clauses apart from those inside
	}
	return "(" + strings.Join(texts, ") UNION (") + ")" +
		clause("ORDER BY", each(sortKeys(order), r.ordering)...) + r.limit(limit)
}

func (r *restater) with(with *ast.WithClause) string {
	if with == nil {
		return ""
	}
	var queries []string
	for _, cte := range with.CTEs {
		r.level.queries = append(r.level.queries, cte.Name.L)
	}
	for _, cte := range with.CTEs {
		queries = append(queries, r.declare(cte.Name)+r.names(cte.ColNameList)+" AS ("+r.query(cte.Query)+")")
	}
	if with.IsRecursive {
		return "WITH RECURSIVE " + commas(queries) + " "
	}
	return "WITH " + commas(queries) + " "
}

func (r *restater) selection(n *ast.SelectStmt) string {
	if n.Kind == ast.SelectStmtKindValues || n.Fields == nil {
		return r.refuse("has a VALUES statement")
	}
	var text string
	if n.From != nil {
		text = " FROM " + r.from(n.From.TableRefs)
	}
	text += clause("WHERE", r.expressions(n.Where)...)
	r.level.takesAggregates = true
	fields := append(r.fields(n.Fields), r.sideEffects(n)...)

	var groups, having []string
	if n.GroupBy != nil {
		groups = each(itemKeys(n.GroupBy.Items), r.ordering)
	}
	if n.Having != nil {
		having = r.expressions(n.Having.Expr)
	}
	var windows []string
	for _, spec := range n.WindowSpecs {
		windows = append(windows, r.name(spec.Name.L)+" AS ("+r.window(spec)+")")
	}
	order := each(sortKeys(n.OrderBy), r.ordering)
	// The empty group says that a row of the result may be made from all rows, even with plain columns beside it.
	if n.GroupBy != nil && n.GroupBy.Rollup || n.GroupBy == nil && r.level.isAggregated {
		groups = append(groups, "()")
	}
	text = commas(fields) + text + clause("GROUP BY", groups...) + clause("HAVING", having...) +
		clause("WINDOW", windows...) + clause("ORDER BY", order...) + r.limit(n.Limit)
	if n.LockInfo != nil && n.LockInfo.LockType != ast.SelectLockNone {
		text += " FOR UPDATE"
	}
	if n.Distinct {
		return "SELECT DISTINCT " + text
	}
	return "SELECT " + text
}

// sideEffects returns entries for a select list that stand for what a query leaves in the session.
func (r *restater) sideEffects(n *ast.SelectStmt) (entries []string) {
	if n.SelectStmtOpts != nil && n.CalcFoundRows {
		entries = append(entries, "found_rows()")
	}
	if into := n.SelectIntoOpt; into != nil {
		if len(into.Vars) == 0 {
			r.refuse("writes a file")
		}
		for _, target := range into.Vars {
			if !r.routine.assignTo(target) {
				entries = append(entries, r.expression(target))
			}
		}
	}
	return entries
}

// fields restates a select list, with the names that MySQL gives to its columns. Its aliases can then be used.
func (r *restater) fields(list *ast.FieldList) (texts []string) {
	aliases, isOpen := map[string][]string{}, false
	for _, f := range list.Fields {
		if star := f.WildCard; star != nil {
			isOpen = isOpen || r.opensStars || star.Table.L == "" && r.level.reordersStar
			if star.Table.L == "" {
				texts = append(texts, "*")
			} else {
				texts = append(texts, r.qualifier(star.Schema)+r.name(star.Table.L)+".*")
			}
			continue
		}
		text, name := r.expression(f.Expr), outputName(f)
		if column, ok := bare(f.Expr).(*ast.ColumnNameExpr); !ok || !strings.EqualFold(column.Name.Name.O, name) {
			aliases[strings.ToLower(name)] = append(aliases[strings.ToLower(name)], text)
		}
		texts = append(texts, text+" AS "+syntax.Quote(name))
	}
	r.level.aliases = aliases
	if isOpen {
		texts = append(texts, unknownColumns)
	}
	return texts
}

func outputName(f *ast.SelectField) string {
	name := f.Text()
	switch n := bare(f.Expr).(type) {
	case *ast.ColumnNameExpr:
		name = n.Name.Name.O
	case *ast.ValueExprBase:
		if text, ok := n.GetValue().(string); ok {
			name = text
		}
	}
	name = strings.TrimLeft(cmp.Or(f.AsName.O, name), " ")
	return cmp.Or(strings.ToValidUTF8(strings.ReplaceAll(name, "\x00", ""), ""), "?")
}

// ordering restates an entry of ORDER BY or GROUP BY. The analysis itself finds the alias that a lone name means.
func (r *restater) ordering(node ast.ExprNode) string {
	switch n := bare(node).(type) {
	case *ast.ParamMarkerExprBase:
		return r.refuse(byArgument)
	case *ast.ColumnNameExpr:
		if n.Name.Table.L == "" && r.level.aliases[n.Name.Name.L] != nil {
			return r.name(n.Name.Name.L)
		}
	}
	return r.expression(node)
}

func sortKeys(order *ast.OrderByClause) []ast.ExprNode {
	if order == nil {
		return nil
	}
	return itemKeys(order.Items)
}

func itemKeys(items []*ast.ByItem) []ast.ExprNode {
	return each(items, func(item *ast.ByItem) ast.ExprNode { return item.Expr })
}

// window keeps only what a window uses. Its frame has nothing but constants.
func (r *restater) window(spec ast.WindowSpec) string {
	keys := sortKeys(spec.OrderBy)
	if spec.PartitionBy != nil {
		keys = append(keys, itemKeys(spec.PartitionBy.Items)...)
	}
	return "ORDER BY " + r.opaque(keys...)
}

func (r *restater) limit(limit *ast.Limit) string {
	if limit == nil {
		return ""
	}
	return clause("LIMIT", r.opaque(limit.Count)) + clause("OFFSET", r.expressions(limit.Offset)...)
}

var joinWords = map[ast.JoinType]string{ast.CrossJoin: "JOIN", ast.LeftJoin: "LEFT JOIN", ast.RightJoin: "RIGHT JOIN"}

// from restates a table or a join, and adds its sources to the level.
func (r *restater) from(node ast.ResultSetNode) string {
	join, ok := node.(*ast.Join)
	if !ok {
		return r.source(node).text
	} else if join.Right == nil {
		return r.from(join.Left)
	}
	left, right := r.from(join.Left), r.from(join.Right)
	if inner, ok := join.Right.(*ast.Join); ok && isJoin(inner) {
		right = "(" + right + ")"
	}
	if join.NaturalJoin || len(join.Using) > 1 || len(join.Using) > 0 && join.Tp == ast.RightJoin {
		r.level.reordersStar = true
	}
	kind, condition := joinWords[join.Tp], " ON true"
	switch {
	case join.NaturalJoin:
		kind, condition = "NATURAL "+kind, ""
	case len(join.Using) > 0:
		condition = " USING" + r.names(each(join.Using, func(c *ast.ColumnName) ast.CIStr { return c.Name }))
	case join.On != nil:
		condition = " ON " + r.expression(join.On.Expr)
	}
	if len(r.level.sources) > maxJoined {
		return r.refuse("joins too many tables")
	}
	return fmt.Sprint(left, " ", kind, " ", right, condition)
}

// isJoin reports whether a node has two sides, since the parser also wraps a lone table in one.
func isJoin(join *ast.Join) bool {
	inner, ok := join.Left.(*ast.Join)
	return join.Right != nil || ok && isJoin(inner)
}

func (r *restater) source(node ast.ResultSetNode) (s source) {
	n, ok := node.(*ast.TableSource)
	if !ok {
		return source{text: r.refuseNode(node)}
	}
	s.alias = n.AsName.L
	switch inner := n.Source.(type) {
	case *ast.TableName:
		s.alias, s.name, s.table = cmp.Or(s.alias, inner.Name.L), r.table(inner), r.tableOf(inner)
		s.text = s.name
	case *ast.JSONTableExpr:
		s.text = r.opaque(inner.Doc, inner.Path) // a function, which gives rows with any columns
	default:
		if s.text = "(" + r.query(inner) + ")"; n.Lateral {
			s.text = "LATERAL " + s.text
		}
	}
	if n.AsName.L != "" {
		s.text += " AS " + r.declare(n.AsName) + r.names(n.ColumnNames)
	}
	r.level.sources = append(r.level.sources, s)
	return s
}

func (r *restater) table(n *ast.TableName) string {
	if len(n.PartitionNames) > 0 || n.TableSample != nil || n.AsOf != nil {
		r.refuse("picks a part of " + n.Name.O + ", such as a partition")
	}
	return r.qualifier(n.Schema) + r.declare(n.Name)
}
