package gorm

import (
	"fmt"
	"go/types"
	"maps"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/load/loadtest"
)

func TestACascadeThatIsNotUnderstoodIsAnError(t *testing.T) {
	program := loadtest.Load(t, "-- m.go --\npackage m\n"+
		"type Team struct { ID uint }\n"+
		"type InType struct { TeamID uint `gorm:\"type:bigint REFERENCES teams ON DELETE CASCADE\"` }\n"+
		"type NoKey struct { Team Team `gorm:\"constraint:OnDelete:CASCADE\"` }\n")
	paths, err := program.Packages(".")
	if err != nil {
		t.Fatal(err)
	}
	for name, field := range map[string]string{"InType": "TeamID", "NoKey": "Team"} {
		used := []types.Type{program.Code(paths[0]).Types.Scope().Lookup(name).Type()}
		_, err := NewReader(nil, maps.All(map[string][]byte{})).Catalog(used, nil)
		if want := "the constraint of " + name + "." + field + " is not understood"; fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
