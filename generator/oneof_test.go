package generator_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator"
	"github.com/cachewright/cachewright/internal/testenv"
)

const oneofProgram = `package main

import (
	"fmt"

	"example.com/cases/pb"
	"github.com/cachewright/cachewright/runtime"
)

//cache:repository lag=1s
//cache:notfound nil
type Store interface {
	//cache:get
	List() (*pb.ListValue, error)
}

func main() {
	cache, _ := runtime.New(runtime.Options{})
	defer cache.Close()
	_, err := NewCachedStore(struct{ Store }{}, cache)
	fmt.Println(err)
}
`

// TestAChangedOneofIsNoticed generates for an earlier form of protobuf's own Value, and runs with the real one.
func TestAChangedOneofIsNoticed(t *testing.T) {
	t.Parallel()
	dir := newModule(t, testenv.BuildDir(t))
	structpb := run(t, dir, nil, "go", "list", "-f={{.Dir}}", "google.golang.org/protobuf/types/known/structpb")
	current := read(t, filepath.Join(strings.TrimSpace(structpb), "struct.pb.go"))
	current = strings.Replace(current, "\npackage structpb", "\npackage pb", 1)
	write(t, filepath.Join(dir, "main.go"), oneofProgram)
	for _, c := range []struct{ now, earlier, want string }{
		{"", "", "<nil>"},
		{"func (*Value_BoolValue) isValue_Kind() {}", "", "pb.Value has changed"},
		{"\tNumberValue float64 `", "\tNumberValue float32 `", "pb.Value_NumberValue has changed"},
	} {
		write(t, filepath.Join(dir, "pb", "pb.go"), strings.Replace(current, c.now, c.earlier, 1))
		result, err := generator.Generate(generator.Config{Dir: dir})
		must(t, err)
		must(t, result.Write())
		write(t, filepath.Join(dir, "pb", "pb.go"), current)
		if out := run(t, dir, nil, "go", "run", "."); !strings.HasPrefix(out, c.want) {
			t.Errorf("want %s, but got %s", c.want, out)
		}
	}
}
