package model

import "go/types"

// A Carrier is a parameter of a framework's own context type, such as *gin.Context or *http.Request.
type Carrier struct {
	Param *Var
	// Paths lead from it to each context.Context that it is or yields.
	Paths [][]Step
}

// A Step is a field, or a method with no parameters.
type Step struct {
	Name string
	Call bool
	Type types.Type // of the field or the result
}

// A Tenant is one tenant= list.
type Tenant struct {
	Parts []KeyPart
	Fold  *Expr // nil for exact
	// Digest stands for how it is spelt in keys.
	Digest string
}

// A TxTest is one way in which a call is seen to be inside a transaction.
type TxTest struct {
	Kind   TxTestKind
	Param  *Var    // nil for TxInContext
	Func   *Expr   // for TxInContext
	Field  string  // for TxSession; empty if Param is variadic
	Holder *Holder // for TxHeld
}

// A Holder is an argument, or a part of one, in which there may be a transaction.
type Holder struct {
	Type types.Type
	// Step leads to it from the holder above: it is the name of a field, unless that is a collection.
	Step string
	// Whole says that the runtime must test its value, which may be or wrap one.
	Whole bool
	Parts []*Holder
}

// TxTestKind says what a [TxTest] tests.
type TxTestKind int

// The kinds of test.
const (
	TxInContext TxTestKind = iota // Func is true of the context
	TxNotNil                      // Param is not nil
	TxAlways                      // Param cannot be nil
	TxHeld                        // Holder finds one in Param
	TxSession                     // a read's Param holds a *gorm.DB, whose conditions no key has
)

// A Tx runs a callback in a transaction, returns one or a view of one, or ends one.
type Tx struct {
	Callback *Var // or nil
	// Opens says that its results carry a transaction that it begins.
	Opens bool
	// Commits and RollsBack say that it may end one that it is given.
	Commits, RollsBack bool
	// Views are the callback's parameters, or the method's results, that hold the repository, by index.
	Views []int
	// Handed are those that may hold the transaction itself.
	Handed map[int]*Holder
	// Carriers are the callback's parameters of a framework's context type, by index.
	Carriers map[int]*Carrier
}

// Asked returns the parameter type of a tenant= or tx= function.
func Asked(function *Expr) types.Type {
	return function.Type.Underlying().(*types.Signature).Params().At(0).Type()
}

// IsContext reports whether t is context.Context, or another name for its methods.
func IsContext(t types.Type) bool {
	methods, ok := t.Underlying().(*types.Interface)
	return ok && methods.NumMethods() == len(contextMethods) && ImplementsContext(t)
}

// contextMethods stands in for context.Context, whose package the user's may not import.
var contextMethods = map[string]string{
	"Deadline": "() (time.Time, bool)", "Done": "() (<-chan struct{})", "Err": "() (error)", "Value": "(any) (any)",
}

// ImplementsContext reports whether a t can be used as a context.Context.
func ImplementsContext(t types.Type) bool {
	// The generator asks this of every value in a store's code, so the usual answers come first.
	if _, isBasic := t.(*types.Basic); isBasic || IsNamed(t, "context", "Context") {
		return !isBasic
	}
	for name, want := range contextMethods {
		found, _, _ := types.LookupFieldOrMethod(t, false, nil, name)
		method, ok := found.(*types.Func)
		if !ok || spellTypes(method.Signature().Params())+" "+spellTypes(method.Signature().Results()) != want {
			return false
		}
	}
	return true
}

func spellTypes(vars *types.Tuple) string {
	text := ""
	for v := range vars.Variables() {
		if text != "" {
			text += ", "
		}
		if methods, ok := types.Unalias(v.Type()).(*types.Interface); ok && methods.Empty() {
			text += "any"
		} else {
			text += types.Unalias(v.Type()).String()
		}
	}
	return "(" + text + ")"
}
