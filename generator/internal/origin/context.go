package origin

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A ContextValue is one read of a value in a context.
type ContextValue struct {
	// Pos is the call of Value, or of the function outside the module that makes it.
	Pos token.Pos
	// Chain lists the functions on the way there, from the one that the method calls to the innermost.
	Chain []*types.Func
	// Connection says that the value is a transaction or another handle of the database.
	Connection bool
	// Type is what the value is asserted to be, or nil.
	Type types.Type

	// Library says that a function outside the module takes it.
	Library bool
	// OfFramework says that it is a field of a framework's own context, or comes from one of its methods.
	OfFramework bool
	// Key is the key as code in KeyPackage can spell it, or "".
	Key, KeyPackage string

	// key is the same for two reads of one value, and empty if unknown. part is the field of it that is used.
	key, part string
	// presence says that the code only tests whether that is there.
	presence bool
}

// Through spells the chain for a message, as in "scope, which calls auth.Tenant".
func (v ContextValue) Through(from *types.Package) string {
	names := make([]string, len(v.Chain))
	for i, fn := range v.Chain {
		if names[i] = fn.Name(); packageOf(fn) != from.Path() && fn.Signature().Recv() == nil {
			names[i] = qualified(fn)
		}
	}
	return strings.Join(names, ", which calls ")
}

// Accounts returns a test of whether a value is one that fn takes from the context, or a part of it.
func (r *Reader) Accounts(fn *types.Func) func(ContextValue) bool {
	own, known := r.taken[fn]
	if !known {
		run := r.newRun()
		run.apply(entry(fn), is(&function{fn, anything}))
		run.useResults()
		own = run.contextValues()
		r.taken[fn] = own
	}
	return func(v ContextValue) bool {
		if slices.ContainsFunc(v.Chain, func(link *types.Func) bool {
			// What a library's functions share cannot be seen.
			return link.Origin().FullName() == fn.FullName() || packageOf(link) == packageOf(fn) && r.program.ModuleFiles(packageOf(fn)) == nil
		}) {
			return true
		}
		return slices.ContainsFunc(own, func(o ContextValue) bool {
			// To test that a struct is there, on the way to one field, does not account for the others.
			onTheWay := o.presence && slices.ContainsFunc(own, func(deeper ContextValue) bool {
				return deeper.key == o.key && strings.HasPrefix(deeper.part, o.part+".")
			})
			return o.key == v.key && (!onTheWay && strings.HasPrefix(v.part+".", o.part+".") || v.presence && strings.HasPrefix(o.part+".", v.part+"."))
		})
	}
}

// A contextRead is a place that takes a value from a context, as one chain of calls reaches it.
type contextRead struct {
	ContextValue
	frame *frame
}

// contextValues returns the values from the context that the run has used.
func (r *run) contextValues() (values []ContextValue) {
	for i, s := range r.sources {
		if s.kind == fromContext && r.used&bit(i) != 0 {
			v := s.read.ContextValue
			v.part, v.presence = s.part, s.presence
			values = append(values, v)
		}
	}
	return values
}

// fieldKey starts the key of a field of a framework's context.
const fieldKey = "field "

// contextValue returns a value from the context. library is the function that takes it, if that is not followed.
func (r *run) contextValue(pos token.Pos, key string, library *types.Func) value {
	i := slices.IndexFunc(r.reads, func(read *contextRead) bool { return read.Pos == pos && read.frame == r.frame && read.key == key })
	if i < 0 {
		read := &contextRead{ContextValue{Pos: pos, key: key}, r.frame}
		read.OfFramework = strings.HasPrefix(key, fieldKey) || library != nil && library.Signature().Recv() != nil
		if read.Library = library != nil; read.Library {
			read.Chain = append(read.Chain, library)
		}
		for f := r.frame; f.caller != nil && f.caller.caller != nil; f = f.caller {
			if f.fn != nil {
				read.Chain = append(read.Chain, f.fn)
			}
		}
		slices.Reverse(read.Chain)
		i, r.reads = len(r.reads), append(r.reads, read)
	}
	return is(contextual{read: r.reads[i]})
}

// noteAssertion records that the expression e, whose value is v, is asserted to be a t.
func (r *run) noteAssertion(e ast.Expr, v value, t types.Type) {
	if r.Asserts == nil && has[input](v) && IsContext(r.typeOf(e)) && IsContext(t) && (!types.IsInterface(t) || types.NewMethodSet(t).Len() > len(contextMethods)+1) {
		r.Asserts = &Finding{Pos: e.Pos(), What: types.TypeString(t, (*types.Package).Name)}
	}
	noteType(v, t)
}

func noteType(v value, t types.Type) {
	for _, a := range v.atoms {
		if c, ok := a.(contextual); ok && c.part == "" && !c.read.Connection {
			c.read.Type, c.read.Connection = t, IsConnection(t)
		}
	}
}

// noteConnection marks the values from the context on which a statement runs.
func (r *run) noteConnection(handle value) {
	r.Database = true
	from := r.presence(handle)
	for _, a := range handle.atoms {
		if c, ok := a.(contextual); ok {
			c.read.Connection = true
		}
	}
	r.use(anything.with(from &^ r.sourcesOf(fromState)))
}

// keyOf spells a context's key, or returns "" if it is not known.
func keyOf(key value) string {
	if variable, ok := only[held](key); ok {
		return variable.name
	}
	if fields, ok := only[*record](key); ok && key.typ != nil {
		spelt := types.TypeString(key.typ, nil)
		for _, field := range inOrder(fields.fields) {
			spelt += " " + keyOf(field)
		}
		return spelt
	}
	if constant, ok := only[literal](key); (ok || key.isZero()) && key.typ != nil {
		return fmt.Sprintf("%s %q", types.TypeString(types.Default(key.typ), nil), constant.text)
	}
	return ""
}

// portable spells an expression that uses only the names of one package, and returns that package's path.
func (r *run) portable(e ast.Expr) (spelt, pkg string) {
	for node := range ast.Preorder(e) {
		if name, ok := node.(*ast.Ident); ok {
			object := r.frame.info.Uses[name]
			if object == nil || object.Pkg() == nil || object.Parent() != object.Pkg().Scope() {
				return "", ""
			}
			pkg = packageOf(object)
		} else if literal, ok := node.(*ast.CompositeLit); ok && len(literal.Elts) > 0 {
			return "", ""
		}
	}
	return types.ExprString(e), pkg
}

// SetOnlyBy reports whether v gets into a context nowhere but in the body of m.
func (r *Reader) SetOnlyBy(v ContextValue, m *Method) bool {
	pos, sets := m.sets[v.key]
	if !sets || v.Key == "" || token.IsExported(v.Key) || v.KeyPackage != packageOf(m.Func) {
		return false
	}
	setters := 0
	for _, file := range r.packageAt(v.KeyPackage).Files {
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok && len(call.Args) == 3 && types.ExprString(call.Args[1]) == v.Key {
				setters++
			}
		}
	}
	body := r.declaration(m.Func)
	return setters == 1 && body != nil && body.Pos() <= pos && pos < body.End()
}

// withValue keeps the values that the method itself puts in a context as fields of it.
func (r *run) withValue(pos token.Pos, ctx, key, v value) value {
	r.sets[keyOf(key)] = pos
	pair := is(&record{nothing, map[string]value{"value": v, "set": truth}})
	return r.update(ctx, []string{"key " + keyOf(key)}, func(value) value { return pair })
}

var (
	takesFromContext = regexp.MustCompile(`From\w*(Context|Ctx)$|TrOrDB$`)
	contextMethods   = []string{"Deadline", "Done", "Err"}
)

// contextCall stands in for the methods of a context, and for a library's functions that take a value from one.
func (r *run) contextCall(c call) ([]value, bool) {
	recv, name, pkg := c.fn.Signature().Recv(), c.fn.Name(), packageOf(c.fn)
	followed := r.program.ModuleFiles(pkg) != nil && !r.isEnt(c.fn) && (recv == nil || !types.IsInterface(recv.Type()))
	onContext := recv != nil && IsContext(recv.Type()) && !IsConnection(recv.Type())
	onCarrier := recv != nil && !onContext && !followed && has[input](c.recv) && !IsConnection(recv.Type()) && yieldsContext(recv.Type())
	onContext = onContext || onCarrier
	switch {
	case onCarrier && isContextGetter(c.signature):
		return []value{typed(c.recv, c.signature.Results().At(0).Type())}, true
	case onContext && !onCarrier && name == "Value":
		key := keyOf(c.args[0])
		if own, ok := only[*record](c.recv); ok && key != "" && same(r.project(own.fields["key "+key], "set"), truth) {
			return []value{r.project(own.fields["key "+key], "value")}, true
		}
		v := r.contextValue(c.pos, key, nil)
		if read, _ := only[contextual](v); c.site != nil {
			read.read.Key, read.read.KeyPackage = r.portable(c.site.Args[0])
		}
		return []value{v}, true
	case onContext && slices.Contains(contextMethods, name):
		return r.returning(c, anything), true
	case followed:
		return nil, false
	case onContext && len(c.args) > 0 && isString(c.param(0)) && strings.HasPrefix(strings.TrimPrefix(name, "Must"), "Get") && name != "GetHeader" && !strings.Contains(name, "Query"):
		// A web framework's Get, MustGet and GetString find what its Value does.
		return r.fromLibrary(c, keyOf(c.args[0])), true
	case onContext:
		key := c.fn.FullName() + strings.Join(r.stringsIn(c.args...), ",")
		if strings.Contains(name, "Bind") || strings.HasSuffix(name, "Parser") { // it answers through its argument
			r.use(r.contextValue(c.pos, key, c.fn))
		}
		return r.fromLibrary(c, key), true
	case c.find(IsContext) < 0 || c.signature.Results().Len() == 0 || isObserver(pkg) || pkg == "context":
		return nil, false
	}
	t := c.signature.Results().At(0).Type()
	alone := recv == nil && len(c.args) == 1 && !isError(c.signature.Results().At(c.signature.Results().Len()-1).Type())
	if (takesFromContext.MatchString(name) || alone) && !isError(t) && (!IsContext(t) || IsConnection(t)) && (c.signature.Results().Len() == 1 || !IsContext(c.signature.Results().At(1).Type())) {
		return r.fromLibrary(c, c.fn.FullName()), true
	}
	return nil, false
}

func (r *run) fromLibrary(c call, key string) []value {
	v := r.contextValue(c.pos, key, c.fn)
	results := r.returning(c, anything.with(r.presence(v)))
	if len(results) > 0 && !IsContext(c.signature.Results().At(0).Type()) && !isError(c.signature.Results().At(0).Type()) {
		noteType(v, c.signature.Results().At(0).Type())
		results[0] = v
	}
	return results
}
