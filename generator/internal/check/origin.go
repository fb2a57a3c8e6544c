package check

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// findOrigin settles whose code is read: that of the type that cache:origin names, or of each implementation.
func (r *repository) findOrigin() {
	own := r.Levels[0]
	d := own.Find("origin")
	switch {
	case d == nil:
		r.origins = r.reader.Implementations(r.Type)
		if len(r.origins) == 1 && library.Path(library.Declaration(r.origins[0])) != r.pkg.Path() {
			r.Claims = append(r.Claims, r.Type.Name()+": is implemented by "+r.typeName(r.origins[0]))
		}
		return
	case d.Args.Source == "":
		r.Errorf(d.Pos, "cache:origin needs a type, as in //cache:origin *db.Queries")
		return
	}
	t, err := r.typeInModule(own, d.Args, func(t types.Type) bool { return r.lacking(t) == nil })
	switch {
	case !r.OK(err):
	case types.IsInterface(t):
		r.Errorf(d.Args.Pos, "origin %s is an interface: name the concrete type whose methods run the queries", d.Args)
	case r.lacking(t) != nil:
		r.Errorf(d.Args.Pos, "origin %s does not implement %s, for want of its method %s: "+
			"name the type that you give to %s",
			d.Args, r.Type.Name(), r.lacking(t).Name, r.Constructor)
	default:
		r.origins = []types.Type{t}
	}
}

// lacking returns a method that neither t nor a pointer to it has, or nil.
func (r *repository) lacking(t types.Type) *method {
	for _, m := range r.methods {
		if origin.MethodFor(types.NewPointer(model.Pointee(t)), m.Func) == nil {
			return m
		}
	}
	return nil
}

// readCode reads each method of each origin. A store has hundreds, so the schema and their SQL are read meanwhile.
func (r *repository) readCode() {
	var others sync.WaitGroup
	readSchema := sync.OnceValues(r.dialect)
	if r.hasModels() {
		readSchema() // it needs the reader, which only one goroutine may use
	}
	others.Go(func() { readSchema() })
	for methods := range slices.Chunk(r.methods, 16) {
		for _, m := range methods {
			for _, t := range r.origins {
				m.sources = append(m.sources, r.reader.Method(t, m.Func, r.harmless))
			}
		}
		others.Go(func() {
			dialect, ok := readSchema()
			for _, m := range methods {
				if ok && len(m.sources) == 1 {
					m.code = derive.Read(m.Func, m.sources[0], dialect)
				}
				if dialect.HasSchema() {
					m.sql = m.code
				}
			}
		})
	}
	others.Wait()
	if dialect, ok := readSchema(); ok {
		r.definitions = dialect.Definitions
	}
}

// store returns the methods of a repository that has tables, if they have no problem.
func (r *repository) store() (store derive.Store) {
	for _, m := range r.methods {
		if m.sql != nil && !m.broken {
			store = append(store, m.sql)
		}
	}
	return store
}

// checkAgainstCode refuses the directives that the origin's code contradicts.
func (m *method) checkAgainstCode() {
	cached := m.Read != nil || m.Batch != nil
	for _, code := range m.sources {
		if cached && code.Broken != nil {
			m.repo.Errorf(code.Broken.Pos, "%s: fix that first, since %s is cached by what its code does",
				oneLine(code.Broken.Msg), m.repo.Type.Name())
			return
		}
		if cached || m.Verb == "scan" {
			m.checkFailures(code)
		}
		if !cached && m.Write == nil {
			continue
		}
		if at := code.First(origin.Asserts); at != nil && m.Carrier == nil {
			m.errorf(m.Pos, "asserts that its context is a %s (%s), but the origin gets one that wraps the caller's: "+
				"give the method a parameter of that type, or use ctx.Value", at.What, m.repo.line(at.Pos))
			return
		}
		m.checkContextIsListed(code, cached)
		if cached {
			m.checkArgumentsStay(code)
		}
	}
	// An error from a later statement does not undo an earlier one.
	if m.Write != nil && m.code != nil && m.code.MayFailPartway() {
		m.Write.Refused.ByDatabase = false
	}
}

func (m *method) checkArgumentsStay(code *origin.Method) {
	for _, e := range code.Effects {
		if e.Kind != origin.Mutates {
			continue
		} else if param := m.Params[e.Param]; !m.IsContext(param) && !m.isConnection(param.Type) {
			m.errorf(m.verbPos(), "writes into its argument %s (%s), which a hit would leave as it was: "+
				"return that as a result, work on a copy, or use //cache:pass", nameOf(param), m.repo.line(e.Pos))
			return
		}
	}
}

// checkFailures keeps a failed query from being cached as an absence.
// It points out one that may be cached as a result.
func (m *method) checkFailures(code *origin.Method) {
	unchecked, seen := code.Unchecked()
	if seen {
		m.repo.Warnf(m.verbPos(), "%s %s, so the cache may keep what a failed query has left: return that error",
			m.Name, m.repo.describe(unchecked))
	} else {
		unchecked = nil
	}
	read := m.Read
	if m.Batch != nil {
		read = m.Batch.Read
	}
	if read == nil || read.Absence == nil || read.Null == 0 {
		return
	}
	var named []types.Object
	for _, e := range []*model.Expr{read.Absence.Err, read.Absence.If} {
		named = append(named, objectsIn[*types.Var](e)...)
	}
	if mistake := cmp.Or(unchecked, code.Mistakes(named, read.Absence.If != nil)); mistake != nil {
		read.Null, read.Note = 0, "its absences are not cached, since "+m.Name+" "+m.repo.describe(mistake)
	}
}

// objectsIn returns the declarations of one kind that an expression names. It may be nil.
func objectsIn[T types.Object](e *model.Expr) (objects []types.Object) {
	if e == nil {
		return nil
	}
	for _, part := range e.Parts {
		if object, ok := part.Object.(T); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

func (r *repository) describe(e *origin.Effect) string { return e.What + " (" + r.line(e.Pos) + ")" }

// line spells a place in the origin's code for a message, from the interface's folder.
func (r *repository) line(pos token.Pos) string {
	at := r.Fset.Position(pos)
	short, err := filepath.Rel(filepath.Dir(r.Levels[0].File.Path), at.Filename)
	if err != nil || strings.HasPrefix(short, filepath.Join("..", "..", "..")) {
		short = filepath.Base(at.Filename)
	}
	return fmt.Sprintf("%s:%d", filepath.ToSlash(short), at.Line)
}
