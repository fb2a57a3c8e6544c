package adopt

import (
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/library"
)

// decideHolds lists what MongoDB's driver puts in an any, if a read has a document without a schema.
// It would not be cached otherwise.
func (s *store) decideHolds() {
	for _, m := range s.reads() {
		if bson := documentPackage(m.Signature(), map[types.Type]bool{}); bson != nil {
			prefix := s.imports[s.path].forDirective(bson)
			held := []string{"M", "D", "A", "ObjectID", "DateTime", "Decimal128", "Binary"}
			s.say("holds " + prefix + strings.Join(held, ", "+prefix))
			return
		}
	}
}

// documentPackage returns the package of a bson.M, D or A that t holds, or nil.
func documentPackage(t types.Type, seen map[types.Type]bool) *types.Package {
	if t = types.Unalias(t); seen[t] {
		return nil
	}
	seen[t] = true
	declared := library.Declaration(t)
	if declared != nil && strings.HasPrefix(library.Path(declared), "go.mongodb.org/") &&
		slices.Contains([]string{"M", "D", "A"}, declared.Name()) {
		return declared.Pkg()
	}
	var parts []*types.Var
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return documentPackage(t.Elem(), seen)
	case *types.Signature:
		parts = slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables())
	case *types.Struct:
		parts = slices.DeleteFunc(slices.Collect(t.Fields()), func(field *types.Var) bool { return !field.Exported() })
	}
	for _, part := range parts {
		if found := documentPackage(part.Type(), seen); found != nil {
			return found
		}
	}
	return nil
}
