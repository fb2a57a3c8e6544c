package oracle

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"gorm.io/gorm/schema"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/gorm"
	"github.com/cachewright/cachewright/generator/internal/gorm/oracle/awkward"
	"github.com/cachewright/cachewright/generator/internal/load"
)

var strategies = []schema.NamingStrategy{
	{}, {SingularTable: true}, {TablePrefix: "app_"}, {NoLowerCase: true}, {NoLowerCase: true, SingularTable: true},
}

// catalogOf returns the tables of some models, in a module that gives gorm a strategy.
func catalogOf(t *testing.T, n schema.NamingStrategy, models ...types.Type) *catalog.Catalog {
	source := fmt.Sprintf(`package p; import "gorm.io/gorm"; var _ = gorm.Config{NamingStrategy: schema.NamingStrategy{
		TablePrefix: %q, SingularTable: %t, NoLowerCase: %t}}`, n.TablePrefix, n.SingularTable, n.NoLowerCase)
	c, err := gorm.NewReader(nil, maps.All(map[string][]byte{"p.go": []byte(source)})).Catalog(models, nil)
	must(t, err)
	return c
}

func TestRandomNames(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	starts := strings.Fields("ID UUID HTTP HTTPS API URL UTF8 UI A B Id User Person Ox Status Child Datum Quiz É")
	parts := append(strings.Fields("s _ 2 42 x é"), starts...)
	for range 2000 {
		name, n := starts[random.IntN(len(starts))], strategies[random.IntN(len(strategies))]
		for range random.IntN(4) {
			name += parts[random.IntN(len(parts))]
		}
		pkg := types.NewPackage("p", "p")
		declared := types.NewTypeName(token.NoPos, pkg, name, nil)
		pkg.Scope().Insert(declared)
		field := types.NewField(token.NoPos, pkg, name, types.Typ[types.Int], false)
		c := catalogOf(t, n, types.NewNamed(declared, types.NewStruct([]*types.Var{field}, nil), nil))
		table, column := strings.ToLower(n.TableName(name)), strings.ToLower(n.ColumnName("", name))
		if strings.ContainsAny(name, "Éé") && len(c.TablesByName) == 0 {
			continue // it is not understood
		}
		if found := c.TablesByName[table]; found == nil || found[0].Column(column) == nil {
			t.Fatalf("under %+v, %s is not spelt as %s.%s: %v", n, name, table, column, describe(c))
		}
	}
}

func TestAwkwardModels(t *testing.T) {
	program, err := load.Load("awkward", "", []string{"."})
	must(t, err)
	paths, err := program.Packages(".")
	must(t, err)
	var models []types.Type
	for _, model := range awkward.All {
		models = append(models, program.Code(paths[0]).Types.Scope().Lookup(reflect.TypeOf(model).Elem().Name()).Type())
	}
	for _, n := range strategies {
		got, want, cache := describe(catalogOf(t, n, models...)), facts{}, &sync.Map{}
		for _, model := range awkward.All {
			s, err := schema.Parse(model, cache, n)
			must(t, err)
			want.addSchema(s)
		}
		for fact := range got {
			if !want[fact] {
				t.Errorf("under %+v, gorm has no %s", n, fact)
			}
		}
		for fact := range want {
			if !got[fact] {
				t.Errorf("under %+v, the catalog has no %s", n, fact)
			}
		}
	}
}

// facts holds a line for each column, key and column of a foreign key.
type facts map[string]bool

func (f facts) add(kind, table string, columns ...string) {
	f[strings.ToLower(fmt.Sprint(kind, " ", table, slices.Sorted(slices.Values(columns))))] = true
}

func describe(c *catalog.Catalog) facts {
	f := facts{}
	for name, tables := range c.TablesByName {
		for _, column := range tables[0].Columns {
			f.add("column", name, column.Name)
		}
		for _, key := range tables[0].Keys {
			f.add(map[bool]string{true: "primary key", false: "key"}[key.Primary], name, catalog.Names(key.Columns)...)
		}
		for _, key := range tables[0].ForeignKeys {
			for i, column := range key.Columns {
				f.add("reference", name, column.Name+" to "+key.To.Name+"."+key.ToColumns[i].Name)
			}
		}
	}
	return f
}

func (f facts) addSchema(s *schema.Schema) {
	f.add("primary key", s.Table, s.PrimaryFieldDBNames...)
	for _, column := range s.DBNames {
		f.add("column", s.Table, column)
		if s.FieldsByDBName[column].Unique {
			f.add("key", s.Table, column)
		}
	}
	for _, index := range s.ParseIndexes() {
		var columns []string
		for _, field := range index.Fields {
			columns = append(columns, field.DBName)
		}
		if index.Class == "UNIQUE" {
			f.add("key", s.Table, columns...)
		}
	}
	all := &s.Relationships
	for _, rel := range slices.Concat(all.BelongsTo, all.HasOne, all.HasMany, all.Many2Many) {
		if rel.JoinTable != nil {
			f.addSchema(rel.JoinTable)
		}
		for _, ref := range rel.References {
			if from, to := ref.ForeignKey, ref.PrimaryKey; to != nil {
				f.add("reference", from.Schema.Table, from.DBName+" to "+to.Schema.Table+"."+to.DBName)
			}
		}
	}
}
