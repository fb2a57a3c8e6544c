package origin

import (
	"go/types"
	"regexp"
	"slices"
	"strings"
)

var (
	drivers = packageSet{
		"database/sql", "github.com/jackc/pgx", "github.com/jackc/pgconn", "github.com/jmoiron/sqlx",
		"github.com/georgysavva/scany", "github.com/lib/pq",
	}
	// dataTypes and dataFunctions are the parts of a driver that reach no server.
	dataTypes     = regexp.MustCompile(`^(Null\w*|CommandTag|Result|PgError|Error\w*|Identifier|Stat|DBStats|ColumnType|\w+Array|\w*NamedArgs?|TxOptions|JSONText)$`)
	dataFunctions = regexp.MustCompile(`^(sql\.Named|pq\.(Array|Quote\w+|CopyIn\w*)|pgconn\.(Timeout|SafeToRetry))$`)
)

func isDataMethod(fn *types.Func) bool {
	if fn.Signature().Recv() == nil {
		return drivers.has(packageOf(fn)) && dataFunctions.MatchString(qualified(fn))
	}
	return drivers.has(packageOf(fn)) && dataTypes.MatchString(receiverName(fn))
}

// verbOf gives one name to a driver's variants of a function, such as Query, QueryContext and QueryxContext.
func verbOf(fn *types.Func) string {
	name := strings.TrimSuffix(strings.TrimPrefix(fn.Name(), "Must"), "Context")
	if strings.HasPrefix(name, "Begin") {
		return "Begin"
	}
	return strings.TrimSuffix(name, "x")
}

// isDriverShaped reports whether a method of an interface such as sqlc's DBTX is a driver's.
func isDriverShaped(fn *types.Func) bool {
	signature := fn.Signature()
	results, params := signature.Results(), signature.Params()
	switch verbOf(fn) {
	case "Exec", "Query", "QueryRow", "NamedExec", "NamedQuery", "Prepare", "PrepareNamed", "SendBatch", "Acquire", "Begin", "Stmt":
		return results.Len() > 0 && drivers.has(typePackage(results.At(0).Type()))
	case "CopyFrom":
		return params.Len() == 4 && drivers.has(typePackage(params.At(3).Type()))
	case "Get", "Select":
		n := params.Len()
		return signature.Variadic() && n >= 3 && isAny(params.At(n-3).Type()) && isString(params.At(n-2).Type()) && results.Len() == 1
	case "Rebind":
		return params.Len() == 1 && isString(params.At(0).Type())
	}
	return false
}

var connectionTypes = []string{
	"DB", "Tx", "Conn", "Pool", "PgConn", "Stmt", "NamedStmt", "Rows", "Row", "BatchResults",
	"Client", "Database", "Collection", "Session", "SessionContext", "Cursor",
}

// IsConnection reports whether statements can be run or read through a t.
func IsConnection(t types.Type) bool {
	pkg := typePackage(t)
	if drivers.has(pkg) || gormPackages.has(pkg) || mongoPackages.has(pkg) {
		return slices.Contains(connectionTypes, typeName(t)) || types.IsInterface(t) && methodOf(t, "Query") != nil
	}
	if methods, ok := t.Underlying().(*types.Interface); ok && slices.ContainsFunc(slices.Collect(methods.Methods()), isDriverShaped) {
		return true
	}
	isEntClient := typeName(t) == "Client" && methodOf(t, "BeginTx") != nil
	return isEntClient || methodOf(t, "Commit") != nil && methodOf(t, "Rollback") != nil
}

// HoldsConnection is like [IsConnection], but also looks a few levels into a struct.
func HoldsConnection(t types.Type) bool { return holdsConnection(t, 2) }

func holdsConnection(t types.Type, depth int) bool {
	if isBasic(t, ^types.BasicInfo(0)) {
		return false
	} else if IsConnection(t) {
		return true
	}
	fields, ok := pointee(t).Underlying().(*types.Struct)
	return ok && depth > 0 && slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool {
		return holdsConnection(field.Type(), depth-1)
	})
}

func (r *run) leadsToConnection(v value) bool {
	found := v.typ != nil && (isPointer(v.typ) || has[held](v) || has[*record](v)) && HoldsConnection(v.typ)
	r.reach(v, func(a atom) {
		switch a.(type) {
		case transaction, cursor, prepared:
			found = true
		}
	})
	return found
}

// connectionOf returns the receiver of a driver's method, or the handle that its function is given.
func connectionOf(c call) value {
	if i := c.find(func(t types.Type) bool { return IsConnection(t) || types.IsInterface(t) && !isAny(t) && !IsContext(t) }); c.fn.Signature().Recv() == nil && i >= 0 {
		return c.args[i]
	}
	return c.recv
}

func (r *run) driverCall(c call) []value {
	conn, owner := connectionOf(c), receiverName(c.fn)
	r.noteConnection(conn)
	if results, ok := r.rowsCall(c, conn); ok {
		return results
	}
	switch verb := verbOf(c.fn); verb {
	case "Exec", "Query", "QueryRow", "Get", "Select", "NamedExec", "NamedQuery", "Queue":
		if owner == "BatchResults" || owner == "QueuedQuery" || owner == "" && c.find(isString) < 0 {
			r.callBack(c, is(cursor{}))
			return r.returning(c, is(cursor{}))
		} else if owner != "PgConn" {
			return r.execute(c, conn, verb)
		}
	case "Prepare", "PrepareNamed":
		return r.returning(c, r.prepareStatement(c, conn, verb == "PrepareNamed"))
	case "Stmt", "NamedStmt":
		return []value{r.inTransaction(c.args[len(c.args)-1], conn)}
	case "Rebind", "In", "Named", "BindNamed":
		return r.rewriteCall(c, verb)
	case "CopyFrom":
		if owner != "PgConn" {
			return r.copyFrom(c, conn)
		}
	case "CopyFromRows", "CopyFromSlice", "CopyFromFunc":
		return []value{is(&record{nothing, map[string]value{copySource: c.args[len(c.args)-1]}})}
	case "SendBatch":
		if !r.isOwnBatch(c.args[len(c.args)-1]) {
			r.opaque(c.pos, "sends a batch that it did not fill itself")
		}
		return r.returning(c, is(cursor{}))
	case "Begin":
		return r.begin(c)
	case "Commit", "Rollback":
		if !has[transaction](conn) {
			r.opaque(c.pos, "ends a transaction that it did not begin")
		}
		if verb == "Commit" {
			r.commits(c.pos)
		}
		return r.returning(c, anything)
	case "Acquire", "AcquireFunc", "Conn", "Unsafe", "Release", "Close", "Len", "DriverName":
		r.callBack(c, anything)
		return r.returning(c, anything)
	case "Ping", "Stat", "Stats":
		note(&r.Impure, c.pos, "calls "+c.name())
		return r.outside(c, fromChance, "uses "+c.name())
	}
	return r.unfollowed(c, "calls "+c.name()+", which is not understood")
}

// begin stands in for a function that returns a new transaction, or runs a callback in one.
func (r *run) begin(c call) []value {
	r.Begins = true
	i := c.find(isFunc)
	if i < 0 {
		return r.returning(c, is(transaction{}))
	}
	callback := c.param(i).Underlying().(*types.Signature)
	results := r.apply(call{pos: c.pos, signature: callback, args: slices.Repeat([]value{is(transaction{})}, callback.Params().Len())}, c.args[i])
	if r.commits(c.pos); len(results) != c.signature.Results().Len() || len(results) == 0 {
		return r.returning(c, anything)
	}
	// The commit can fail after the callback has succeeded, so a nil still means that both did.
	err := &results[len(results)-1]
	if guard := err.guard; !err.neverNil() {
		*err = r.join(*err, r.anyError())
		err.guard = guard
	}
	return results
}

func isOwnTransaction(v value) bool { _, own := only[transaction](v); return own }

// sameConnection returns what a call on conn that gives a handle of its own returns, as an ORM's chain does.
func sameConnection(conn value) value {
	if isOwnTransaction(conn) {
		return is(transaction{})
	}
	return anything
}

func (r *run) prepareStatement(c call, conn value, named bool) (statement value) {
	query := c.args[len(c.args)-1]
	r.use(query)
	if query.texts() == nil {
		return anything
	}
	for _, sql := range query.texts() {
		statement = r.join(statement, is(prepared{sql: sql, named: named}))
	}
	return r.inTransaction(statement, conn)
}

// inTransaction returns a prepared statement as it runs on conn.
func (r *run) inTransaction(statement, conn value) value {
	if !isOwnTransaction(conn) {
		return statement
	}
	return r.each(r.resolve(statement), func(a atom) value {
		if p, ok := a.(prepared); ok {
			return is(prepared{p.sql, p.named, true})
		}
		return is(a)
	})
}

// isOwnBatch reports whether all that is in a batch has been seen to be queued.
func (r *run) isOwnBatch(batch value) bool {
	for _, a := range batch.atoms {
		if p, ok := a.(pointer); !ok || p.cell.given != nil {
			return false
		}
	}
	content := r.load(batch).withoutZero()
	fields, ok := only[*record](content)
	return len(content.atoms) == 0 || ok && len(fields.fields) == 0 && fields.base.isZero()
}
