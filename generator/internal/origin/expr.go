package origin

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

func (r *run) eval(e ast.Expr) value {
	if e == nil {
		return value{}
	}
	r.spend(1)
	if c := r.frame.info.Types[e].Value; c != nil {
		return typed(constantValue(c), r.typeOf(e))
	}
	var v value
	switch e := e.(type) {
	case *ast.ParenExpr:
		return r.eval(e.X)
	case *ast.Ident, *ast.SelectorExpr, *ast.StarExpr, *ast.IndexExpr, *ast.IndexListExpr:
		v = r.locate(e).value
	case *ast.CallExpr:
		if results := r.call(e); len(results) > 0 {
			v = results[0]
		}
	case *ast.CompositeLit:
		v = r.composite(e)
	case *ast.FuncLit:
		r.frame.captured = true
		v = is(closure{e, r.frame})
	case *ast.UnaryExpr:
		v = r.unary(e)
	case *ast.BinaryExpr:
		v = r.binary(e)
	case *ast.SliceExpr:
		v = r.slice(e)
	case *ast.TypeAssertExpr:
		v = r.eval(e.X)
		r.noteAssertion(e.X, v, r.typeOf(e.Type))
	default:
		v = anything
	}
	t := r.typeOf(e)
	if commaOK, ok := t.(*types.Tuple); ok && commaOK.Len() > 0 {
		t = commaOK.At(0).Type()
	}
	return typed(v, t)
}

// evalAll evaluates an expression that may have several values, or none.
func (r *run) evalAll(e ast.Expr) []value {
	tuple, several := r.typeOf(e).(*types.Tuple)
	if !several {
		return []value{r.eval(e)}
	}
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		results := r.call(call)
		for i := range min(len(results), tuple.Len()) {
			results[i] = typed(results[i], tuple.At(i).Type())
		}
		return results
	}
	if assertion, ok := ast.Unparen(e).(*ast.TypeAssertExpr); ok {
		return r.assertion(assertion)
	}
	v := r.eval(e)
	if _, lookup := ast.Unparen(e).(*ast.IndexExpr); lookup && v.isZero() && r.state.holds(r.absent) {
		return []value{nothing, nothing}
	}
	return []value{r.join(v, nothing), anything.with(r.presence(v))}
}

// assertion evaluates "v, ok := x.(T)".
func (r *run) assertion(e *ast.TypeAssertExpr) []value {
	v, t := r.eval(e.X), r.typeOf(e.Type)
	if v.typ != nil && types.Identical(v.typ, t) && v.neverNil() {
		return []value{v, truth.with(v.from)}
	}
	r.noteAssertion(e.X, v, t)
	return []value{typed(r.join(v, nothing), t), anything.with(r.presence(v))}
}

// evalList evaluates the n values on the right of an assignment.
func (r *run) evalList(list []ast.Expr, n int) (values []value) {
	for _, e := range list {
		values = append(values, r.evalAll(e)...)
	}
	return append(values, make([]value, max(0, n-len(values)))...)[:n]
}

// compute returns an unknown number, string or bool that is computed from values.
func (r *run) compute(values ...value) value { return anything.with(r.taint(values...)) }

func (r *run) unary(e *ast.UnaryExpr) value {
	switch operand := ast.Unparen(e.X); e.Op {
	case token.AND:
		if _, fresh := operand.(*ast.CompositeLit); fresh {
			return r.allocate(e.OpPos, r.eval(operand))
		}
		return r.share(r.locate(operand))
	case token.NOT:
		return r.condition(e)
	}
	return r.compute(r.eval(e.X))
}

// condition returns the value of a bool expression whose operands may not all be evaluated.
func (r *run) condition(e ast.Expr) (v value) {
	r.branching(func() {
		r.either(e,
			func() { v = r.join(v, truth.with(r.state.control)) },
			func() { v = r.join(v, nothing.with(r.state.control)) })
	})
	return v
}

func (r *run) binary(e *ast.BinaryExpr) value {
	if e.Op == token.LAND || e.Op == token.LOR {
		return r.condition(e)
	}
	x, y := r.eval(e.X), r.eval(e.Y)
	switch e.Op {
	case token.ADD:
		return r.add(r.typeOf(e), x, y)
	case token.EQL, token.NEQ:
		equal := r.equal(x, y)
		switch {
		case !has[unknown](equal):
			return boolean(equal.isZero() == (e.Op == token.NEQ)).with(x.from | y.from)
		case r.frame.info.Types[e.Y].IsNil():
			return anything.with(r.presence(x))
		}
		return equal
	case token.LSS, token.LEQ, token.GTR, token.GEQ:
		if a, b := x.integer(), y.integer(); a != nil && b != nil {
			return boolean(constant.Compare(a, e.Op, b)).with(x.from | y.from)
		}
	}
	return r.compute(x, y)
}

// integer returns the constant that v is, or nil.
func (v value) integer() constant.Value {
	if l, ok := only[literal](v); ok && l.kind == constant.Int && l.text[0] != '-' {
		return constant.MakeFromLiteral(l.text, token.INT, 0)
	} else if v.isZero() {
		return constant.MakeInt64(0)
	}
	return nil
}

// longestText bounds a string that a loop doubles.
const longestText = 1 << 20

// add joins constant strings. Any other sum is unknown.
func (r *run) add(t types.Type, x, y value) (sum value) {
	left, right := x.texts(), y.texts()
	if n := len(left) * len(right); !isBasic(t, types.IsString) || n == 0 || n > 1 && r.widening > 0 {
		return r.compute(x, y)
	}
	for _, a := range left {
		for _, b := range right {
			if len(a)+len(b) > longestText {
				return r.compute(x, y)
			}
			sum = r.join(sum, text(a+b))
		}
	}
	return sum.with(x.from | y.from)
}

func (r *run) slice(e *ast.SliceExpr) value {
	of := r.locate(e.X)
	bounds := r.taint(r.eval(e.Low), r.eval(e.High), r.eval(e.Max))
	switch of.typ.Underlying().(type) {
	case *types.Basic:
		return r.compute(of.value).with(bounds)
	case *types.Array:
		of.value = r.share(of)
	}
	return r.each(of.value, func(a atom) value {
		if p, ok := r.target(a); ok {
			return is(pointer{p.cell, p.path, true})
		}
		return is(a)
	}).with(bounds)
}

func (r *run) composite(e *ast.CompositeLit) value {
	t := r.typeOf(e)
	if to, elided := t.Underlying().(*types.Pointer); elided {
		return r.allocate(e.Rbrace, r.compositeOf(e, to.Elem()))
	}
	return r.compositeOf(e, t)
}

func (r *run) compositeOf(e *ast.CompositeLit, t types.Type) value {
	fields, isStruct := t.Underlying().(*types.Struct)
	array, isArray := t.Underlying().(*types.Array)
	parts, exact := make(map[string]value, len(e.Elts)), !isArray || array.Len() == int64(len(e.Elts))
	var keys sources
	for i, element := range e.Elts {
		step, key := position(i), ast.Expr(nil)
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, element = pair.Key, pair.Value
		}
		v := r.eval(element)
		switch {
		case isStruct && key != nil:
			step = key.(*ast.Ident).Name
			r.noteAssignment(key, step, v)
		case isStruct:
			step = fields.Field(i).Name()
			r.noteAssignment(e, step, v)
		case key != nil:
			k := r.eval(key)
			if constant, ok := only[literal](k); ok && isMap(t) {
				step = keyStep(constant.text)
			} else {
				exact, keys = false, keys|r.derive(k).from
			}
		}
		parts[step] = r.join(parts[step], v)
	}
	if isStruct {
		return is(&record{nothing, parts})
	}
	list := &collection{exact: true, entries: parts}
	if !exact {
		list = &collection{rest: r.join(r.elements(list), nothing)}
	}
	if isArray {
		return is(list)
	}
	return r.allocate(e.Lbrace, is(list).with(keys))
}

// convert returns T(x), which is x if nothing is lost.
func (r *run) convert(v value, from, to types.Type) value {
	_, isParam := to.(*types.TypeParam)
	if !isParam && (types.IsInterface(to) || types.IdenticalIgnoreTags(from.Underlying(), to.Underlying()) || widens(from, to) || v.isZero() && !isBasic(to, types.IsString)) {
		return v
	}
	return r.derive(v)
}

// widens reports whether every integer of one type keeps its value in the other.
func widens(from, to types.Type) bool {
	if !isBasic(from, types.IsInteger) || !isBasic(to, types.IsInteger) {
		return false
	}
	sizes := types.SizesFor("gc", "amd64")
	narrow, wide := sizes.Sizeof(types.Default(from)), sizes.Sizeof(to)
	if isBasic(from, types.IsUnsigned) == isBasic(to, types.IsUnsigned) {
		return narrow <= wide
	}
	return narrow < wide && isBasic(from, types.IsUnsigned)
}

func (r *run) builtinName(call *ast.CallExpr) string {
	fun := ast.Unparen(call.Fun)
	if !r.frame.info.Types[fun].IsBuiltin() {
		return ""
	}
	if name, ok := fun.(*ast.Ident); ok {
		return name.Name
	}
	return "unsafe"
}

func (r *run) builtin(name string, e *ast.CallExpr) value {
	var args []value
	for _, arg := range e.Args {
		if !r.frame.info.Types[arg].IsType() {
			args = append(args, r.evalAll(arg)...)
		}
	}
	switch name {
	case "new":
		return r.allocate(e.Lparen, append(args, nothing)[0])
	case "make":
		if t := r.typeOf(e); isMap(t) || isSlice(t) && args[0].isZero() {
			return r.allocate(e.Lparen, listOf(nil))
		} else if isSlice(t) {
			return r.allocate(e.Lparen, is(&collection{rest: nothing}))
		}
	case "len":
		if items, known := r.items(args[0]); known && isSlice(r.typeOf(e.Args[0])) {
			return constantValue(constant.MakeInt64(int64(len(items)))).with(args[0].from)
		}
	case "append":
		return r.appended(e, args)
	case "copy", "clear", "delete":
		r.store(e.Pos(), r.offset(args[0], someIndex), r.derive(args[1:]...))
	case "panic":
		r.state = nil
	case "unsafe":
		r.opaque(e.Pos(), "uses package unsafe")
	}
	return r.compute(args...)
}

func (r *run) appended(e *ast.CallExpr, args []value) value {
	base, added, exact := args[0], args[1:], true
	if e.Ellipsis.IsValid() {
		if added, exact = r.items(args[1]); !exact {
			added = []value{r.project(r.load(args[1]), someIndex)}
		}
	}
	if items, known := r.items(base); known && exact && r.widening == 0 && !r.collecting[e] {
		return r.allocate(e.Lparen, listOf(slices.Concat(items, added))).with(base.from)
	}
	var more value
	for _, v := range added {
		more = r.join(more, v)
	}
	if !isWhole(base) {
		// The new elements may land on those that were cut off.
		r.overwrite(e.Pos(), r.offset(base, someIndex), more)
	}
	// One cell stands for every slice of unknown length that is made here, so a loop soon shows nothing new.
	c := r.frame.cell(e.Rparen)
	if c.shared, c.many = true, true; r.state != nil {
		elements := is(&collection{rest: r.join(r.project(r.load(base), someIndex), more)})
		r.state.cells[c] = r.join(r.state.cells[c], elements.with(r.state.control))
	}
	return is(pointer{cell: c}).with(base.from)
}
