package origin

import (
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A statement is a Statement being found. Its SQL is empty if the method builds it.
type statement struct {
	Statement
	args []input
	// ran exists in the states where it may have run.
	ran *cell
	// driver is the package whose ErrNoRows it gives.
	driver string
	// advanced is the call that reads its rows, and skips says that there is another.
	advanced token.Pos
	skips    bool
}

// changed stands for an argument that is not a part of the method's own.
var changed = input{param: -1}

// execute stands in for a call that runs a statement.
func (r *run) execute(c call, conn value, verb string) []value {
	inTx := isOwnTransaction(conn)
	var queries []prepared
	if i := c.find(isString); i >= 0 {
		r.use(c.args[i])
		for _, sql := range c.args[i].texts() {
			queries = append(queries, prepared{sql, strings.HasPrefix(verb, "Named"), inTx})
		}
	} else {
		for _, a := range r.resolve(conn).withoutZero().atoms {
			query, _ := a.(prepared)
			queries = append(queries, query)
		}
	}
	if queries == nil {
		queries = []prepared{{}}
	}
	args := nothing
	if len(c.args) > 0 && (c.signature.Variadic() || isAny(c.param(len(c.args)-1))) {
		args = c.args[len(c.args)-1]
	}
	r.use(args)

	var rows value
	r.anyOf(len(queries), func(i int) {
		sql, values := r.bindArguments(queries[i], args, c.signature.Variadic())
		s := r.ranStatement(c.pos, sql, values, queries[i].inTx)
		s.driver, s.FirstRow = driverOf(c), s.FirstRow || verb == "QueryRow" || verb == "Get"
		s.Repeats = s.Repeats || queries[i].named && args.typ != nil && isSlice(args.typ)
		rows = r.join(rows, is(cursor{s}))
	})
	switch verb {
	case "Get", "Select":
		return []value{r.scanInto(c, rows, c.args[c.find(isAny)], verb == "Select")}
	case "Exec", "NamedExec":
		return r.returning(c, anything)
	}
	return r.returning(c, rows)
}

// driverOf returns the package that has the errors of a call.
func driverOf(c call) string {
	for _, tuple := range []*types.Tuple{c.signature.Results(), c.signature.Params()} {
		for v := range tuple.Variables() {
			t := v.Type()
			if query := methodOf(t, "Query"); query != nil && query.Signature().Results().Len() > 0 {
				t = query.Signature().Results().At(0).Type()
			}
			if pkg := typePackage(t); strings.HasPrefix(pkg, "github.com/jackc/pgx") && !strings.HasSuffix(pkg, "/pgconn") {
				return pkg
			}
		}
	}
	return "database/sql"
}

// ranStatement notes that a statement runs here. One with the same text and arguments is the same one.
func (r *run) ranStatement(pos token.Pos, sql string, values []value, inTx bool) *statement {
	if fields := strings.Fields(sql); len(fields) == 0 {
		r.opaque(pos, "builds its SQL")
		sql = ""
	} else if len(fields) == 1 && !transactionCommand.MatchString(sql) {
		r.opaque(pos, "runs a statement by the name that it was prepared under")
		sql = ""
	}
	args := make([]input, len(values))
	for i, v := range values {
		args[i] = r.argument(pos, v)
	}
	i := slices.IndexFunc(r.statements, func(s *statement) bool { return s.SQL == sql && slices.Equal(s.args, args) })
	if i < 0 {
		i, r.statements = len(r.statements), append(r.statements, &statement{Statement: Statement{SQL: sql, Pos: pos, InTx: true}, args: args, ran: &cell{}})
	}
	s := r.statements[i]
	s.InTx, s.Repeats = s.InTx && inTx, s.Repeats || r.state.holds(s.ran)
	r.executions++
	r.reachesStore(pos, !plainSelect.MatchString(sql), inTx)
	r.use()
	r.define(s.ran, truth)
	return s
}

var (
	plainSelect        = regexp.MustCompile(`(?is)^(\s|--[^\n]*\n|/\*.*?\*/)*select\b`)
	transactionCommand = regexp.MustCompile(`(?i)^\s*(begin|commit|rollback|end|abort)\W*$`)
	// These skip what their libraries skip, and capture the names.
	pgxName  = regexp.MustCompile(`(?s)[eE]'(?:\\.|''|[^'\\])*'|'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|@([A-Za-z_]\w*)`)
	sqlxName = regexp.MustCompile(`::|:([\pL\pN_.]+)`)
)

// bindArguments returns a query's text with numbered placeholders, and the value of each.
func (r *run) bindArguments(query prepared, args value, variadic bool) (string, []value) {
	if query.named {
		return number(query.sql, sqlxName, func(name string) value { return r.namedPart(args, name) })
	}
	values, known := r.items(args)
	if !known {
		values = []value{r.project(r.load(args), someIndex)}
	}
	// pgx takes options before the arguments.
	for variadic && len(values) > 0 && values[0].typ != nil {
		switch option := values[0]; {
		case strings.HasSuffix(typeName(option.typ), "NamedArgs") && drivers.has(typePackage(option.typ)):
			return number(query.sql, pgxName, func(name string) value { return r.namedPart(option, name) })
		case methodOf(option.typ, "RewriteQuery") != nil:
			return "", nil
		case strings.HasPrefix(typeName(option.typ), "Query") && drivers.has(typePackage(option.typ)):
			values = values[1:]
			continue
		}
		break
	}
	if !known {
		return query.sql, nil
	}
	return query.sql, values
}

// number turns the names that pattern captures into $1, $2, and returns their values.
func number(sql string, pattern *regexp.Regexp, valueOf func(name string) value) (string, []value) {
	var names []string
	var values []value
	return pattern.ReplaceAllStringFunc(sql, func(match string) string {
		if match == "::" {
			return ":"
		} else if match[0] != ':' && match[0] != '@' {
			return match
		}
		if !slices.Contains(names, match) {
			names, values = append(names, match), append(values, valueOf(match[1:]))
		}
		return fmt.Sprint("$", slices.Index(names, match)+1)
	}), values
}

// namedPart returns the entry of a map or the field of a struct that a named argument stands for.
func (r *run) namedPart(of value, name string) value {
	if of.typ == nil {
		return anything
	}
	if isSlice(of.typ) {
		of = typed(r.project(r.load(of), someIndex), elementType(of.typ))
	}
	if of.typ != nil && isMap(of.typ) {
		if entries, ok := only[*collection](r.load(of)); ok && entries.exact {
			return entries.entries[keyStep(name)]
		}
	} else if of.typ != nil {
		for _, field := range columnFields(pointee(of.typ), nil) {
			if field.column == name {
				p := r.fields(place{value: of, typ: of.typ}, field.indexes, token.NoPos)
				return typed(p.value, p.typ)
			}
		}
	}
	return anything
}

// rewriteCall stands in for sqlx's functions that change a query's placeholders.
func (r *run) rewriteCall(c call, verb string) []value {
	query := c.args[c.find(isString)]
	if len(query.texts()) != 1 {
		return r.returning(c, r.derive(c.args...))
	}
	sql, n := query.texts()[0], 0
	var values []value
	switch verb {
	case "Rebind":
		sql = questionMark.ReplaceAllStringFunc(sql, func(string) string { n++; return fmt.Sprint("$", n) })
		return []value{text(sql).with(query.from)}
	case "In":
		// One placeholder that gets an unknown value stands for the list.
		values, _ = r.items(c.args[1])
		for i, v := range values {
			if v.typ == nil || isSlice(v.typ) {
				values[i] = r.derive(v)
			}
		}
	default:
		sql, values = number(sql, sqlxName, func(name string) value { return r.namedPart(c.args[1], name) })
	}
	return []value{text(sql).with(query.from), r.allocate(c.pos, listOf(values)).with(r.taint(c.args...)), r.anyError()}
}

var questionMark = regexp.MustCompile(`\?`)

// copySource is the field in which the rows or the function of one of pgx's sources are kept.
const copySource = "source"

func (r *run) copyFrom(c call, conn value) []value {
	table, columns := r.identifiers(c.args[1], "."), r.identifiers(c.args[2], ", ")
	names, _ := r.items(c.args[2])
	values, known := r.items(r.copiedRow(c, c.args[3]).withoutZero())
	if !known || len(values) != len(names) {
		values = nil
	}
	var sql string
	if table != "" && columns != "" {
		placeholders := make([]string, len(names))
		for i := range names {
			placeholders[i] = fmt.Sprint("$", i+1)
		}
		sql = fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table, columns, strings.Join(placeholders, ", "))
	}
	r.use(c.args[1:]...)
	r.ranStatement(c.pos, sql, values, isOwnTransaction(conn)).Repeats = true
	return r.returning(c, anything)
}

// identifiers quotes and joins a slice of constant names. It returns "" for any other slice.
func (r *run) identifiers(slice value, between string) string {
	items, _ := r.items(slice)
	names := make([]string, len(items))
	for i, item := range items {
		if len(item.texts()) != 1 {
			return ""
		}
		names[i] = `"` + strings.ReplaceAll(item.texts()[0], `"`, `""`) + `"`
	}
	return strings.Join(names, between)
}

// copiedRow returns any row of a CopyFromSource.
func (r *run) copiedRow(c call, source value) (row value) {
	ask := func(signature *types.Signature, fn value) value {
		return r.apply(call{pos: c.pos, signature: signature, args: slices.Repeat([]value{anything}, signature.Params().Len())}, fn)[0]
	}
	method := func(name string) value {
		fn := methodOf(c.param(3), name)
		return ask(fn.Signature(), is(&function{fn, source}))
	}
	var made value
	if fields, ok := only[*record](source); ok && source.typ == nil {
		made = fields.fields[copySource]
	}
	r.repeat(func() {
		if made.typ == nil {
			method("Next")
			row = r.join(row, method("Values"))
		} else if signature, ok := made.typ.Underlying().(*types.Signature); ok {
			row = r.join(row, ask(signature, made))
		} else {
			row = r.project(r.load(made), someIndex)
		}
	})
	return row
}

// argument returns the part of the method's arguments that a driver sends for v, or changed.
func (r *run) argument(pos token.Pos, v value) input {
	if v.typ == nil || !r.sentAsItIs(pos, v) {
		return changed
	}
	if wrapper, ok := only[*record](v); ok {
		// As in sql.NullInt64{Int64: id, Valid: true}.
		if isValueLibrary(typePackage(v.typ)) && wrapper.base.isZero() && len(wrapper.fields) == 2 && has[literal](wrapper.fields["Valid"]) && len(wrapper.fields["Valid"].atoms) == 1 {
			for name, field := range wrapper.fields {
				if name != "Valid" {
					return r.argument(pos, field)
				}
			}
		}
		return changed
	}
	switch {
	case has[zero](v) || !isWhole(v):
		return changed
	case isPointer(v.typ):
		return r.argument(pos, typed(r.load(v), pointee(v.typ)))
	case isSlice(v.typ) || isMap(v.typ):
		if t := elementType(v.typ); types.IsInterface(t) || ownEncoder(t) != nil {
			return changed
		}
		v = r.load(v)
	}
	if given, ok := only[input](v); ok {
		return given
	}
	return changed
}

// isValueLibrary reports whether the types of a package send and scan the values that they hold.
func isValueLibrary(pkg string) bool {
	return drivers.has(pkg) || pkg == "github.com/jackc/pgtype" || strings.Contains(pkg, "uuid")
}

// ownMethod returns the first of these methods that t has, unless a driver's own library declares it.
func ownMethod(t types.Type, names ...string) *types.Func {
	if declarationOf(t) == nil {
		return nil
	}
	for _, name := range names {
		if method := methodOf(t, name); method != nil && !isValueLibrary(packageOf(method)) {
			return method
		}
	}
	return nil
}

// ownEncoder returns the method through which a driver gets the value of a t, or nil.
func ownEncoder(t types.Type) *types.Func {
	if method := ownMethod(t, "TextValue", "Int64Value", "UUIDValue", "BoolValue", "Value"); method != nil || !isString(t) {
		return method
	}
	return ownMethod(t, "String") // pgx prefers it to the string itself
}

// sentAsItIs reports whether v has no encoder, or one that returns its receiver.
func (r *run) sentAsItIs(pos token.Pos, v value) bool {
	encoder := ownEncoder(v.typ)
	if encoder == nil || isPointer(v.typ) && !isPointer(encoder.Signature().Recv().Type()) {
		return true
	}
	given, ok := only[input](v)
	if !ok || r.declaration(encoder) == nil || !types.Identical(encoder.Signature().Recv().Type(), v.typ) || encoder.Signature().Params().Len() > 0 {
		return false
	}
	results := r.apply(call{pos: pos, signature: encoder.Signature()}, is(&function{encoder, v}))
	return len(results) > 0 && slices.Equal(results[0].atoms, []atom{given})
}
