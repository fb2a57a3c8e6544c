package library

import (
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/model"
)

// DriverOf returns the role that a method of an interface such as sqlc's DBTX has in the driver whose
// types it takes or returns, and that driver's package. It returns nil for any other method.
func DriverOf(method *types.Func) (Role, *types.Package) {
	signature := method.Signature()
	for _, vars := range []*types.Tuple{signature.Results(), signature.Params()} {
		for v := range vars.Variables() {
			declared := Declaration(v.Type())
			if declared == nil {
				continue
			}
			switch role := Lookup(Path(declared), "Tx."+method.Name()); role {
			case Exec, Query, QueryRow, ByName, Prepare, PrepareNamed, Statement, Send, Begin:
				// Such a function's result is the driver's. A parameter proves nothing.
				if vars == signature.Results() && Lookup(Path(declared), "type:Tx") == Connection {
					return role, declared.Pkg()
				}
			case Copy:
				return role, declared.Pkg()
			}
		}
	}
	return Unknown, nil
}

// IsTransaction reports whether a t can be committed and rolled back. The runtime tests values in the same way.
func IsTransaction(t types.Type) bool {
	return Method(t, "Commit") != nil && Method(t, "Rollback") != nil
}

// IsUnwrapped reports whether the runtime looks for a transaction in a field of a connection that wraps another.
func IsUnwrapped(field *types.Var) bool {
	isStruct := model.Is[*types.Struct](field.Type())
	return field.Embedded() || isStruct || types.IsInterface(field.Type()) || IsTransaction(field.Type())
}

// IsConnection reports whether statements can be run, or rows be read, through a t.
func IsConnection(t types.Type) bool {
	if OfType(t) == Connection || IsTransaction(t) {
		return true
	}
	if methods, ok := t.Underlying().(*types.Interface); ok {
		return slices.ContainsFunc(slices.Collect(methods.Methods()), func(method *types.Func) bool {
			_, driver := DriverOf(method)
			return driver != nil
		})
	}
	// ent's client is generated in the user's module, and begins transactions with database/sql's options.
	begin := Method(t, "BeginTx")
	return begin != nil && begin.Signature().Params().Len() == 2 && begin.Signature().Results().Len() == 2 &&
		IsTransaction(begin.Signature().Results().At(0).Type())
}

// HoldsConnection reports whether a t is a connection, or a store that has one in its fields.
// A struct with exported data is a row, although an ORM's entity holds a connection too.
func HoldsConnection(t types.Type) bool {
	const deepest = 2
	isData := func(field *types.Var) bool { return field.Exported() && !holdsConnection(field.Type(), deepest) }
	return IsConnection(t) ||
		holdsConnection(t, deepest) && !slices.ContainsFunc(model.Fields(model.Pointee(t)), isData)
}

func holdsConnection(t types.Type, depth int) bool {
	if model.Is[*types.Basic](t) {
		return false
	}
	holds := func(field *types.Var) bool { return holdsConnection(field.Type(), depth-1) }
	return IsConnection(t) || depth > 0 && slices.ContainsFunc(model.Fields(model.Pointee(t)), holds)
}
