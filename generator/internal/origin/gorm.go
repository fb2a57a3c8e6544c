package origin

import (
	"bytes"
	"cmp"
	"go/types"
	"slices"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/gorm"
	"github.com/cachewright/cachewright/generator/internal/library"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/internal/orm"
)

func (r *run) readGorm(chain orm.Chain) (*orm.Query, error) { return r.gormOf(r.module).Read(chain) }

func (r *Reader) gormOf(module *load.Module) *gorm.Reader {
	if r.gorms[module] == nil {
		r.gorms[module] = gorm.NewReader(modelCode{r}, module.Sources())
	}
	return r.gorms[module]
}

// GormCatalog returns the tables of the models that some methods use, of the others in those packages, and of
// any in the module that may have a cascade.
func (r *Reader) GormCatalog(methods []*Method) (*catalog.Catalog, error) {
	var used []types.Type
	var module *load.Module
	for _, m := range methods {
		if m.ORM == "gorm" {
			used, module = append(used, m.Models...), m.run.module
		}
	}
	if module == nil {
		return nil, gorm.ErrUnused
	}
	var packages []*types.Package
	for _, t := range used {
		if declared := library.Declaration(t); declared != nil && r.inModule(declared) {
			packages = append(packages, r.source(library.Path(declared)).Types)
		}
	}
	for file, content := range module.Sources() {
		hasTags := bytes.Contains(content, []byte(`gorm:"`))
		if !hasTags || !bytes.Contains(bytes.ToLower(content), []byte("constraint:")) {
			continue
		}
		path := module.ImportPath(file)
		if r.program.Add(path); r.program.ModuleFiles(path) != nil {
			packages = append(packages, r.source(path).Types)
		}
	}
	slices.SortFunc(packages, func(a, b *types.Package) int { return cmp.Compare(a.Path(), b.Path()) })
	return r.gormOf(module).Catalog(used, slices.Compact(packages))
}

// modelCode is a [gorm.Code].
type modelCode struct{ *Reader }

func (r modelCode) Returns(method *types.Func) (texts []string) {
	body := r.body(method.Origin())
	if body == nil {
		return nil
	}
	for _, ret := range returns(body) {
		own := r.outside.constants(r.frameOutside(body).term(ret.Results[0]))
		if own == nil {
			return nil
		}
		texts = append(texts, own...)
	}
	return slices.Compact(texts)
}

func (r modelCode) Changes(hook *types.Func) (paths [][]string, columns []string, known bool) {
	m := r.function(hook)
	if m == nil || m.unfinished {
		return nil, nil, false
	}
	root := m.run.root
	for _, w := range root.term(root.fn.Params[0]).memory().writes {
		steps := w.path.plain()
		if len(steps) == 0 {
			return nil, nil, false
		}
		paths = append(paths, steps)
	}
	for _, c := range m.run.calls {
		if c.fn != nil && library.Name(c.fn) == "Statement.SetColumn" {
			names := m.run.constants(c.params()[0].term)
			if names == nil {
				return nil, nil, false
			}
			columns = append(columns, names...)
		}
	}
	return paths, columns, true
}
