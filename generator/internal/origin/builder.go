package origin

import (
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/model"
)

// The builders of queries. Their calls show a verb and some tables, but no statement.
const (
	bun      = "github.com/uptrace/bun"
	squirrel = "github.com/Masterminds/squirrel"
)

func isOfBuilder(object types.Object) bool {
	return library.Within(library.Path(object), bun) || library.Within(library.Path(object), squirrel)
}

var (
	changingQuery = regexp.MustCompile(`^(StatementBuilderType\.)?(Insert|Replace|Update|Delete|Merge|Truncate)`)
	namesTable    = regexp.MustCompile(`^(Insert|Replace|Update|Delete|Into|From|Using|(Model)?Table(Expr)?|\w*Join)$`)
	hidesTables   = regexp.MustCompile(`\.Relation|Raw|^(DB|IDB|Tx|Conn|IConn)\.Exec`)
	tableClause   = regexp.MustCompile("(?is)^\\s*(?:(?:\\w+\\s+){0,2}join\\s+)?([\\w.\"`]+)" +
		"(?:\\s+as)?(?:\\s+[\\w\"`]+)?" + `(\s+(?:on|using)\b[^,]*)?\s*$`)
	otherTable = regexp.MustCompile(`(?i)\b(from|join)\b`)
	// A function that is not one of these may be the user's own, and read any table.
	callsFunction = regexp.MustCompile(`[\w"]\s*\(`)
	plainCall     = regexp.MustCompile(`(?i)(\b(and|or|not|in|on|using|any|all|conflict|values|distinct` +
		`|count|sum|min|max|avg|coalesce|lower|upper|now)\s*)+\(`)
	subquery = regexp.MustCompile(`(?i)\b(select|table)\b`)
)

// runsBuilt reports whether a driver's call gets its text from squirrel, and records whether that writes.
func (r *run) runsBuilt(c *call) bool {
	leaves := r.trace(c.find(isString).term)
	if rebind := only(leaves).call(); rebind.role == library.Rebind {
		leaves = r.trace(rebind.find(isString).term)
	}
	isOther := func(leaf term) bool {
		made := leaf.call()
		return made.role != library.Builds || made.pkg != squirrel || !strings.HasSuffix(made.fn.Name(), "Sql")
	}
	if leaves == nil || slices.ContainsFunc(leaves, isOther) {
		return false
	}
	if slices.ContainsFunc(leaves, func(leaf term) bool { return leaf.call().changesRows() }) {
		r.note(ORMWrites, c.point, "runs a statement that changes rows")
		r.notePartial(c)
	}
	return true
}

func (c *call) changesRows() bool { return changingQuery.MatchString(library.Name(c.fn)) }

// choosesConnection reports whether a call gives a query another connection than that which it was made with.
func (c *call) choosesConnection() bool {
	return c.role == library.Builds && isOfBuilder(c.fn) && (c.fn.Name() == "RunWith" || c.fn.Name() == "Conn")
}

// listedDestinations returns the slice of those that a builder's Scan fills, or else a nil.
func (c *call) listedDestinations() operand {
	if isOfBuilder(c.fn) && c.signature.Variadic() {
		return c.last()
	}
	return c.frame.operand(zero)
}

// BuiltTables returns the tables in the queries that a method makes with bun or squirrel: in those that read, and in
// those that write. ok is false if it has no such query, or may use other tables than these and its Statements'.
func (m *Method) BuiltTables() (read, changed []string, ok bool) {
	if m.First(ORMReads) == nil || m.First(Unknown, Later, State, CallsBack) != nil ||
		slices.ContainsFunc(m.Fragments, subquery.MatchString) {
		return nil, nil, false
	}
	r := m.run
	r.work = 0
	if r.mayTakeSQL() {
		return nil, nil, false
	}
	for _, c := range r.calls {
		if !c.role.IsORM() {
			continue
		}
		tables, ok := r.tablesOf(c)
		if !ok {
			return nil, nil, false
		} else if c.changesRows() {
			changed = append(changed, tables...)
		} else {
			read = append(read, tables...)
		}
	}
	return read, changed, true
}

// mayTakeSQL reports whether a piece of a query can pass for a value: in an argument, or as a string such as bun.Safe.
func (r *run) mayTakeSQL() bool {
	for param := range r.root.fn.Signature.Params().Variables() {
		if mayHoldQuery(param.Type(), map[types.Type]bool{}) {
			return true
		}
	}
	return slices.ContainsFunc(r.boxes, func(at point) bool {
		held := at.frame.operand(at.instr.(*ssa.MakeInterface).X)
		declared := library.Declaration(held.typ)
		return declared != nil && isOfBuilder(declared) && isString(held.typ) && r.constants(held.term) == nil
	})
}

func mayHoldQuery(t types.Type, seen map[types.Type]bool) bool {
	declared := library.Declaration(t)
	switch {
	case seen[t] || isContext(t) || library.IsConnection(t) || model.IsNamed(t, "time", "Time"):
		return false
	case declared != nil && isOfBuilder(declared):
		return library.OfType(t) != library.Plain
	case types.IsInterface(t) || isFunc(t):
		return true
	}
	seen[t] = true
	if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return mayHoldQuery(container.Elem(), seen)
	}
	return slices.ContainsFunc(model.Fields(t), func(f *types.Var) bool { return mayHoldQuery(f.Type(), seen) })
}

// tablesOf returns the tables that one call adds to a query. ok is false if that cannot be seen.
func (r *run) tablesOf(c *call) (tables []string, ok bool) {
	if c.fn == nil || !isOfBuilder(c.fn) || hidesTables.MatchString(library.Name(c.fn)) {
		return nil, false
	} else if c.fn.Name() == "Model" {
		return r.modelTable(c.last().term)
	}
	texts, ok := r.sqlOf(c)
	for _, text := range texts {
		match := tableClause.FindStringSubmatch(text)
		ok = ok && !callsFunction.MatchString(plainCall.ReplaceAllString(text, ","))
		switch {
		case text == "":
		case !namesTable.MatchString(c.fn.Name()):
			ok = ok && !otherTable.MatchString(text)
		case match == nil || otherTable.MatchString(match[2]):
			ok = false
		default:
			tables = append(tables, bareTable(match[1]))
		}
	}
	return tables, ok
}

func bareTable(name string) string {
	return strings.ToLower(strings.NewReplacer(`"`, "", "`", "").Replace(name))
}

// sqlOf returns the strings that a call puts in a query as they are. ok is false if one is not constant.
func (r *run) sqlOf(c *call) (texts []string, ok bool) {
	for i, arg := range c.params() {
		var pieces []term
		switch held, _ := only(r.trace(arg.term)).unboxed(); {
		case isString(arg.typ):
			pieces = []term{arg.term}
		case isSlice(arg.typ) && isString(elementType(arg.typ)):
			pieces = r.trace(arg.to(deref + anyElement))
		case i == 0 && isAny(arg.typ) && (held.typ == nil || isString(held.typ)):
			pieces = []term{held.term}
		}
		for _, piece := range pieces {
			if r.constants(piece) == nil {
				return nil, false
			}
			texts = append(texts, r.constants(piece)...)
		}
	}
	return texts, true
}

// modelTable returns the table in the tag of a model's bun.BaseModel.
func (r *run) modelTable(given term) (tables []string, ok bool) {
	held, ok := only(r.trace(given)).unboxed()
	if !ok {
		return nil, false
	}
	t := held.typ
	for range maxSteps {
		if container, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
			t = container.Elem()
		}
	}
	for i, field := range model.Fields(t) {
		tag := reflect.StructTag(t.Underlying().(*types.Struct).Tag(i)).Get("bun")
		// With select:, it is read from something else.
		if match := tableTag.FindStringSubmatch(tag); match != nil && !strings.Contains(tag, "select:") &&
			model.IsNamed(field.Type(), bun+"/schema", "BaseModel") {
			return []string{bareTable(match[1])}, true
		}
	}
	return nil, false
}

var tableTag = regexp.MustCompile(`(?:^|,)table:([\w.]+)(?:,|$)`)
