package check

import (
	"fmt"
	"go/types"
	"io"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/derive"
	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/model"
)

// digestCode sums up, for each read, all the code that makes its entries. A release takes another's for misses.
func (r *repository) digestCode() {
	loaders := map[*model.Read][]*method{}
	for _, m := range r.methods {
		if m.Read != nil {
			loaders[m.Read] = append(loaders[m.Read], m)
		} else if m.Batch != nil {
			loaders[m.Batch.Read] = append(loaders[m.Batch.Read], m)
		}
	}
	for _, read := range r.Reads {
		if read.Filter != nil {
			loaders[read] = append(loaders[read], r.byName[read.Scan.Method.Name])
		}
		var text digestText
		for _, m := range slices.SortedFunc(slices.Values(loaders[read]), byName) {
			m.writeCode(&text, read)
			read.Unread = read.Unread || m.isUnread()
		}
		for _, fn := range read.Value.Shape.Functions() {
			r.reader.WriteFunction(&text, fn)
		}
		for _, e := range deciding(read) {
			text.add(e.ByPosition(read.Method))
			r.writeFunctions(&text, e)
		}
		read.Code = text.sum()
	}
}

func byName(a, b *method) int { return strings.Compare(a.Name, b.Name) }

func (m *method) isUnread() bool {
	return len(m.sources) == 0 || slices.ContainsFunc(m.sources, func(code *origin.Method) bool {
		return code.Func == nil || code.Opaque() != nil || code.First(origin.CallsBack) != nil
	})
}

func (m *method) writeCode(w io.Writer, read *model.Read) {
	for _, source := range m.sources {
		source.WriteCode(w)
		fmt.Fprintf(w, "%q\n", m.sqlOf(source))
		read.Settings = slices.Compact(slices.Sorted(slices.Values(slices.Concat(read.Settings, source.Settings))))
	}
}

func (m *method) sqlOf(source *origin.Method) []string {
	if m.code != nil {
		return m.code.SQL()
	}
	return derive.Read(m.Func, source, dialect.Dialect{}).SQL()
}

// deciding returns the expressions that decide what an entry of a read holds.
func deciding(read *model.Read) []*model.Expr {
	list := []*model.Expr{read.Until}
	if read.Absence != nil {
		list = append(list, read.Absence.Err, read.Absence.If)
	}
	return slices.DeleteFunc(list, func(e *model.Expr) bool { return e == nil })
}

// keyFunctions returns the expressions that decide which entry a call of a read gets.
func keyFunctions(read *model.Read) []*model.Expr {
	list, parts := []*model.Expr{read.Fold}, read.Key
	if read.Tenant != nil {
		list, parts = append(list, read.Tenant.Fold), slices.Concat(parts, read.Tenant.Parts)
	}
	for _, part := range parts {
		list = append(list, part.Expr)
	}
	return list
}

// writeFunctions writes out the code of the module's functions that some expressions name. Any may be nil.
func (r *repository) writeFunctions(w io.Writer, list ...*model.Expr) {
	for _, e := range list {
		for _, fn := range objectsIn[*types.Func](e) {
			r.reader.WriteFunction(w, fn.(*types.Func))
		}
	}
}
