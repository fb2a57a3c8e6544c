package generator

import (
	"fmt"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/load"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/names"
	"github.com/cachewright/cachewright/templates"
	"github.com/cachewright/cachewright/templates/gocode"
)

// unit is the work for one package.
type unit struct {
	program *load.Program
	pkg     *load.Package
	names   *names.Package
	sources []*model.File
	// hiding holds the declarations, in any build, that are named like something predeclared.
	hiding map[string]token.Pos

	outputs  []File
	problems diag.List
}

// makeRoom checks that the output's files and names are free, in every build of the package.
func (u *unit) makeRoom() {
	if len(u.sources) == 0 {
		return
	}
	for _, source := range u.sources {
		path := load.OutputOf(source.Source)
		_, ours := u.program.Outputs[path]
		if _, err := os.Lstat(path); err == nil && !ours {
			u.errorf(source.Repositories[0].Type.Pos(),
				"the wrapper goes in %s, but cachewright did not write that file: rename it, or this one",
				filepath.Base(path))
		}
	}
	// A file under the opposite constraint may stand in for a wrapper, under the wrapper's names.
	constrained := slices.ContainsFunc(u.sources, func(f *model.File) bool { return f.Constraint != "" })
	others := u.program.OtherBuilds(u.pkg.Types)
	for name, pos := range others {
		if !u.names.Reserve(name) && (!constrained || strings.HasSuffix(u.program.Fset.File(pos).Name(), "_test.go")) {
			u.errorf(pos, "a wrapper needs the name %s: rename this", name)
		}
	}
	u.hiding = map[string]token.Pos{}
	for _, name := range types.Universe.Names() {
		if own := u.pkg.Types.Scope().Lookup(name); own != nil {
			u.hiding[name] = own.Pos()
		} else if pos, ok := others[name]; ok {
			u.hiding[name] = pos
		}
	}
}

func (u *unit) render() error {
	for _, source := range u.sources {
		header := load.Header
		if licence := u.program.File(u.pkg, source.Source).Licence(); licence != "" {
			header = licence + "\n\n" + header
		}
		raw, err := templates.File(source, u.names, header)
		if err != nil {
			return err
		}
		output := File{Path: load.OutputOf(source.Source)}
		output.Old = u.program.Outputs[output.Path]
		if output.New, err = templates.Format(raw, plain(output.Old)); err != nil {
			return fmt.Errorf("%s: the generated code does not parse, which is a bug in cachewright: %w",
				source.Source, err)
		}
		u.outputs = append(u.outputs, output)
		if len(u.hiding) == 0 {
			continue
		}
		for name := range gocode.Predeclared(output.New) {
			if pos, hidden := u.hiding[name]; hidden {
				u.errorf(pos, "this hides Go's own %s, which %s needs: rename it", name, filepath.Base(output.Path))
			}
		}
	}
	return nil
}

func (u *unit) errorf(pos token.Pos, format string, args ...any) {
	u.problems.Add(u.program.Fset.Position(pos), format, args...)
}

func problemsOf(units []*unit) (problems diag.List) {
	for _, u := range units {
		problems = append(problems, u.problems...)
	}
	return problems
}
