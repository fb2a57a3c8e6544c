package origin

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cachewright/cachewright/generator/internal/library"
)

const sqlx = "github.com/jmoiron/sqlx"

// driverOf returns the role of a method of an interface such as sqlc's DBTX, and its driver. That is "" if it has none.
func (r *run) driverOf(method *types.Func) (library.Role, string) {
	if role, driver := library.DriverOf(method); driver != nil {
		return role, driver.Path()
	}
	// An interface of the user's may have no more of a transaction than its end.
	ends := library.Lookup("database/sql", "Tx."+method.Name())
	if recv := method.Signature().Recv(); recv != nil && library.IsTransaction(recv.Type()) &&
		(ends == library.Commit || ends == library.Rollback) {
		return ends, "database/sql"
	}
	// Some of sqlx's methods have none of its types, so they are compared with its own.
	role := library.Lookup(sqlx, "DB."+method.Name())
	ofSqlx := []library.Role{library.Get, library.Select, library.Rebind, library.Named}
	if !slices.Contains(ofSqlx, role) || !r.program.Has(sqlx) {
		return library.Unknown, ""
	}
	pkg, err := r.program.Import(sqlx)
	if err == nil && MethodFor(types.NewPointer(pkg.Scope().Lookup("DB").Type()), method) != nil {
		return role, sqlx
	}
	return library.Unknown, ""
}

// connection returns the receiver of a driver's method, or the handle or the rows that its function is given.
func (c *call) connection() term {
	given := c.find(func(t types.Type) bool {
		return library.IsConnection(t) || types.IsInterface(t) && !isAny(t) && !isContext(t)
	})
	takesOne := c.role == library.All || c.role == library.Into || c.choosesConnection()
	if len(c.args) > len(c.params()) && (given.typ == nil || !takesOne) {
		return c.args[0].term
	}
	return given.term
}

// rows returns the calls whose rows a call may go through. sqlx's embed those of database/sql.
func (c *call) rows() []term {
	leaves := c.frame.run.inner(c.connection())
	for i := range leaves {
		leaves[i].path = ""
	}
	return leaves
}

// isOwn reports whether a connection is sure to be a transaction that the method has begun, or to come from one.
func (r *run) isOwn(conn term) bool {
	leaves := r.inner(conn)
	return leaves != nil && !slices.ContainsFunc(leaves, func(leaf term) bool { return !r.isOwnLeaf(leaf) })
}

func (r *run) isOwnLeaf(leaf term) bool {
	c := leaf.call()
	if _, isParam := leaf.value.(*ssa.Parameter); isParam && leaf.frame.mode == once {
		c = r.site(leaf.frame.site).calls[0]
	}
	if c.role == library.Begin {
		return c.frame.run == r
	} else if !c.role.UsesDatabase() || slices.Contains(r.chained, leaf) {
		return c.role.UsesDatabase() // a loop that adds to its own query
	}
	r.chained = append(r.chained, leaf)
	defer func() { r.chained = r.chained[:len(r.chained)-1] }()
	return r.isOwn(c.connection())
}

// applyDatabase records what a call of a driver or of an ORM does, but for its statement's text and arguments.
func (r *run) applyDatabase(c *call) {
	sends := c.role.IsStatement() || c.role.IsORM()
	r.found.Database = r.found.Database || sends || c.role == library.Begin || c.role == library.Server
	if sends && (c.mode == later || c.frame.within(later)) {
		r.note(Later, c.point, "runs a statement that may finish after it has returned")
	}
	r.noteGiven(c)
	if c.role.IsStatement() {
		r.runHooks(c, library.OnRead)
	} else if c.role.IsORM() {
		r.applyORM(c)
	}
	switch c.role {
	case library.Get, library.Select, library.Into, library.All:
		r.fill(c, c.find(isAny), rowStep)
	case library.Scan, library.ForEach:
		r.scan(c)
	case library.Copy:
		r.visitSite(r.sourceOf(c))
	case library.Send:
		if batch := only(r.trace(c.last().term)); !batch.isAllocation() || len(batch.memory().writes) > 0 {
			r.note(Unknown, c.point, "sends a batch that it did not fill itself")
		}
	case library.Commit:
		if !r.mayBeOwn(c.connection()) {
			r.note(Unknown, c.point, "ends a transaction that it did not begin")
		}
	case library.Server:
		if !c.frame.within(hooked) {
			r.note(MustRun, c.point, "calls "+shortName(c.fn))
		}
	}
}

// scan records that a call puts each column where one of its destinations points.
func (r *run) scan(c *call) {
	destinations, known := r.items(c.find(isSlice).term)
	if !known {
		r.lend(c.point, c.find(isSlice), true)
	}
	for i, destination := range destinations {
		r.fill(c, operand{term: destination}, path(fmt.Sprint("\x00#", i)))
	}
}

// rowStep leads from a call to the whole row, or all the rows, that it puts in one destination.
const rowStep path = "\x00row"

// fill records that a call puts a column, or a row, where a destination points.
func (r *run) fill(c *call, destination operand, what path) {
	result, _ := c.instr.(ssa.Value)
	for _, leaf := range r.trace(destination.term) {
		held, ok := leaf.unboxed()
		if !ok || !isPointer(held.typ) || result == nil || library.Scanner(held.typ) != nil && what != rowStep {
			r.lend(c.point, operand{term: leaf}, true)
		} else {
			r.put(c.point, r.locate(held.term), c.frame.term(result).to(what), true)
		}
	}
}

// sourceOf returns the frames of a CopyFromSource's methods, if it has a type of the user's. Values comes last.
func (r *run) sourceOf(c *call) *site {
	s, source := &site{}, c.last()
	for _, name := range []string{"Next", "Err", "Values"} {
		method := library.Method(source.typ, name)
		for _, leaf := range r.trace(source.term) {
			if held, ok := leaf.unboxed(); ok {
				r.callMethod(s, libraryCalls(c.point, eachRow, method.Type()), held, method)
			}
		}
	}
	return s
}

// copiedRow returns any row of a CopyFromSource, or a term with no register.
func (r *run) copiedRow(c *call) term {
	source := only(r.trace(c.last().term))
	frames := r.sourceOf(c).frames
	if made := source.call(); made.role == library.Source && isSlice(made.last().typ) {
		return only(r.inner(made.last().to(deref + anyElement)))
	} else if made.role == library.Source {
		frames = r.site(made.point).frames
	}
	var rows []term
	for _, f := range frames[max(len(frames)-1, 0):] {
		for _, ret := range returns(f.fn) {
			rows = append(rows, r.inner(f.term(ret.Results[0]))...)
		}
	}
	if _, isOwn := source.unboxed(); !isOwn && source.call().role != library.Source {
		return term{}
	}
	return only(rows)
}
