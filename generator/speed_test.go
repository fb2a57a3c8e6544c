package generator_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/tools/go/packages"

	"github.com/cachewright/cachewright/generator"
)

// BenchmarkGenerate alternates generation with a plain go/packages load of the same source, and reports the ratio.
func BenchmarkGenerate(b *testing.B) {
	for _, size := range []struct{ packages, methods int }{{1, 10}, {100, 10}, {1, 500}} {
		b.Run(fmt.Sprintf("packages=%d/methods=%d", size.packages, size.methods), func(b *testing.B) {
			dir, pattern := newModule(b, b.TempDir()), "./..."
			for i := range size.packages {
				write(b, filepath.Join(dir, fmt.Sprint("p", i), "store.go"), manyMethods(size.methods/2))
			}
			if size.packages == 1 {
				pattern = "./p0"
			}
			load := func() {
				_, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.LoadSyntax}, pattern)
				must(b, err)
			}
			load()
			var loading, generating time.Duration
			for b.Loop() {
				start := time.Now()
				load()
				loaded := time.Now()
				_, err := generator.Generate(generator.Config{Dir: dir, Patterns: []string{pattern}})
				must(b, err)
				loading, generating = loading+loaded.Sub(start), generating+time.Since(loaded)
			}
			b.ReportMetric(float64(generating)/float64(loading), "x-load")
			b.ReportMetric(float64(loading.Milliseconds())/float64(b.N), "load-ms")
		})
	}
}
