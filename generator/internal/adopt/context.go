package adopt

import (
	"fmt"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

var (
	// A write drops only its own tenant's entries. That is right for a value that owns rows, and
	// wrong for one such as the viewer, whose writes others see, and only its name tells them apart.
	ownsRows = regexp.MustCompile(`(?i)tenant|org|workspace|company`)
	saysInTx = regexp.MustCompile(`(?i)^(in|is|has|within|inside)\w*(tx|transaction)`)
	// hooks matches the ways to have a library consult the context on every query, out of the methods' sight.
	hooks = regexp.MustCompile(`\.Callback\(\)\.|\b(BeforeAcquire|PrepareConn)\s*[:=]|\.Intercept\(|\) (Policy\(\) ent\.|Interceptors\(\) \[\]ent\.)|` +
		`\.(StartSession|UseSession\w*)\(|\) ModifyStatement\(`)
	// A file that matches both may have a connection of its own for sqlc, which finds a transaction in the context.
	ownConnection = regexp.MustCompile(`\) QueryRow(Context)?\(\w+ context\.Context`)
	readsContext  = regexp.MustCompile(`\.Value\([^)]|(?i:tx)\w*\(ctx\b|From(Context|Ctx)\(`)
)

// decideContext says which values the origin takes from the context. A method that takes others than most gets its own directive.
func (p *Plan) decideContext() {
	if p.says("context") {
		return
	}
	question := func(format string, args ...any) {
		p.ask("context", fmt.Sprintf(format, args...)+" Replace this line with //cache:context [tenant=F,G] tx=T, or with //cache:context none if that changes no result")
	}
	inTx := p.txParameter()
	if !slices.ContainsFunc(p.methods, takesContext) && inTx == "" {
		return
	} else if p.origins == nil {
		question("Does the origin of %s take a tenant or a transaction from the context?", p.name)
		return
	}
	tenants := map[*method][]string{}
	var lists [][]string
	for _, m := range p.methods {
		if m.verb == pass || m.verb == tx || !takesContext(m) {
			continue
		}
		for _, code := range m.code {
			for _, v := range code.Context {
				name := p.accessor(v)
				switch {
				case v.Connection && name != "" && (inTx == "" || inTx == name):
					inTx = name
				case m.verb == write && !v.Connection && !ownsRows.MatchString(name):
				case name == "" || v.Connection:
					question("%s takes a value from the context%s, and no function is known to give it. Is it a tenant or a transaction?", m.Name(), p.where(v.Pos))
					return
				case !slices.Contains(tenants[m], name):
					tenants[m] = append(tenants[m], name)
				}
			}
		}
		slices.Sort(tenants[m])
		// A method that is added later gets the interface's list, which must be safe for a write.
		lists = append(lists, slices.DeleteFunc(slices.Clone(tenants[m]), func(name string) bool { return !ownsRows.MatchString(name) }))
	}
	if file := p.hookFile(); file != "" && len(p.reads()) > 0 {
		question("Code in %s sees the context of each query. Does it take a tenant or a transaction from there?", file)
		return
	}

	var usual []string
	if lists != nil {
		usual = commonest(lists, slices.Equal)
	}
	p.say(contextDirective(usual, inTx))
	if p.callersEndTransactions(inTx) {
		p.notes = append(p.notes, "The wrapper cannot see the end of a transaction that its caller began, and refuses a write in one "+
			"unless the context comes from runtime.Transaction.")
	}
	for _, m := range p.methods {
		if m.verb == ask {
			// Its code is not all in sight, so it must not be taken to use less than the others.
			continue
		}
		if m.verb != pass && m.verb != tx && takesContext(m) && !slices.Equal(tenants[m], usual) {
			m.modifiers = append(m.modifiers, contextDirective(tenants[m], inTx))
		}
	}
}

func contextDirective(tenants []string, inTx string) string {
	switch {
	case len(tenants) == 0 && inTx == "":
		return "context none"
	case len(tenants) == 0:
		return "context tx=" + inTx
	case inTx == "":
		inTx = "none"
	}
	return "context tenant=" + strings.Join(tenants, ",") + " tx=" + inTx
}

func (p *Plan) callersEndTransactions(inTx string) bool {
	return slices.ContainsFunc(p.methods, func(m *method) bool { return m.verb >= write && m.takes(origin.IsConnection) }) ||
		inTx != "" && !slices.ContainsFunc(p.methods, func(m *method) bool { return m.verb == tx })
}

func takesContext(m *method) bool { return m.takes(origin.IsContext) }

func (m *method) takes(matches func(types.Type) bool) bool {
	return slices.ContainsFunc(slices.Collect(m.Signature().Params().Variables()), func(v *types.Var) bool { return matches(v.Type()) })
}

// txParameter returns the type of transaction that a parameter such as sqlc's DBTX may hold, or "".
func (p *Plan) txParameter() string {
	for _, m := range p.methods {
		for param := range m.Signature().Params().Variables() {
			methods, ok := param.Type().Underlying().(*types.Interface)
			if !ok || !origin.IsConnection(param.Type()) || m.verb == tx {
				continue
			}
			for fn := range methods.Methods() {
				if fn.Name() == "Commit" {
					break
				} else if !strings.HasPrefix(fn.Name(), "Query") || fn.Signature().Results().Len() == 0 {
					continue
				}
				// A driver's rows and its transaction are in one package.
				if rows, ok := model.Pointee(fn.Signature().Results().At(0).Type()).(*types.Named); ok {
					driver := rows.Obj().Pkg()
					if driver.Name() == "pgx" {
						return p.imports.forDirective(driver) + "Tx"
					}
					return "*" + p.imports.forDirective(driver) + "Tx"
				}
			}
		}
	}
	return ""
}

// accessor names the function for tenant= or tx= that accounts for v, or returns "".
func (p *Plan) accessor(v origin.ContextValue) string {
	candidates := slices.Clone(v.Chain)
	for _, pkg := range append([]*types.Package{p.pkg.Types}, packagesOf(v.Chain)...) {
		if code := p.pkg.reader.Package(pkg.Path()); code != nil {
			for _, name := range code.Types.Scope().Names() {
				if fn, ok := code.Types.Scope().Lookup(name).(*types.Func); ok {
					candidates = append(candidates, fn)
				}
			}
		}
	}
	for _, fn := range candidates {
		signature := fn.Signature()
		if signature.Recv() != nil || signature.TypeParams() != nil || signature.Params().Len() != 1 || signature.Results().Len() != 1 ||
			!origin.IsContext(signature.Params().At(0).Type()) || !p.imports.canName(fn) {
			continue
		}
		// A function that is not the very one on the way must give the value itself, and not a test of it.
		t := signature.Results().At(0).Type()
		fits := isKey(t) && (slices.Contains(v.Chain, fn) || v.Type != nil && t.String() == v.Type.String())
		if v.Connection {
			fits = types.Identical(t, types.Typ[types.Bool]) && saysInTx.MatchString(fn.Name())
		}
		if fits && p.pkg.reader.Accounts(fn)(v) {
			return p.imports.forDirective(fn.Pkg()) + fn.Name()
		}
	}
	if v.Connection && v.KeyPackage == p.pkg.Types.Path() {
		return p.addTxTest(v.Key)
	}
	return ""
}

func packagesOf(chain []*types.Func) (list []*types.Package) {
	for _, fn := range chain {
		list = append(list, fn.Pkg())
	}
	return list
}

// isKey reports whether equal values of t are the same value: it is a string, an integer, a bool or a UUID.
func isKey(t types.Type) bool {
	if bytes, ok := t.Underlying().(*types.Array); ok {
		t = bytes.Elem()
	}
	return model.IsBasic(t, types.IsString|types.IsInteger|types.IsBoolean)
}

// addTxTest has a function for tx= written below the interface, and returns its name. It returns "" for a second key.
func (p *Plan) addTxTest(key string) string {
	if p.txTest.key == "" {
		p.txTest.key, p.txTest.name = key, "inTransaction"
		for p.pkg.Types.Scope().Lookup(p.txTest.name) != nil {
			p.txTest.name += p.name
		}
	}
	if p.txTest.key != key {
		return ""
	}
	return p.txTest.name
}

// hookFile returns the name of a file of the module that sets up [hooks], or "".
func (p *Plan) hookFile() string {
	for file, content := range p.pkg.module.Sources() {
		if (hooks.Match(content) || ownConnection.Match(content) && readsContext.Match(content)) && !generatedHeader.Match(content) {
			return filepath.Base(file)
		}
	}
	return ""
}

var generatedHeader = regexp.MustCompile(`(?m)^// Code generated .* DO NOT EDIT\.\r?$`)
