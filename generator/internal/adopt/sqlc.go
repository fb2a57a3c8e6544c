package adopt

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/cachewright/cachewright/generator/internal/dialect"
	"github.com/cachewright/cachewright/generator/internal/origin"
)

var sqlcConfig = regexp.MustCompile(`^sqlc\.(ya?ml|json)$`)

// A sqlcPackage is an entry of either version of sqlc's configuration.
type sqlcPackage struct {
	Engine, Path string
	Schema       pathList
	Gen          struct{ Go struct{ Out string } }
	Codegen      []struct{ Out string }

	// dir is the configuration's, which its paths are relative to.
	dir string
}

// A pathList is one path, or a list of them.
type pathList []string

func (l *pathList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = pathList{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

func (entry sqlcPackage) generates(dir string) bool {
	outputs := []string{entry.Path + entry.Gen.Go.Out}
	for _, plugin := range entry.Codegen {
		outputs = append(outputs, plugin.Out)
	}
	return slices.ContainsFunc(outputs, func(out string) bool {
		return out != "" && filepath.Join(entry.dir, out) == dir
	})
}

// sqlcSchema reports whether sqlc generates some of the statements, and uses its schema if that can be read.
func (s *store) sqlcSchema(statements []*origin.Statement) (_ line, isGenerated bool) {
	for _, entry := range s.sqlcPackages() {
		isOwn := func(statement *origin.Statement) bool {
			return entry.generates(filepath.Dir(s.pathOf(statement.Pos)))
		}
		if !slices.ContainsFunc(statements, isOwn) {
			continue
		}
		i := slices.IndexFunc(dialect.Databases, func(db dialect.Database) bool {
			return drivers[db.Name].engine == cmp.Or(entry.Engine, "postgresql")
		})
		if i < 0 || entry.Schema == nil {
			s.lacksSchema = true
			return line{}, true
		}
		files := schema{db: dialect.Databases[i]}
		for _, path := range entry.Schema {
			files.paths = append(files.paths, filepath.Join(entry.dir, path))
		}
		return s.useSchema(files), true
	}
	return line{}, false
}

func (s *store) sqlcPackages() (entries []sqlcPackage) {
	for _, file := range s.moduleFiles {
		if !sqlcConfig.MatchString(filepath.Base(file)) {
			continue
		}
		var config struct{ SQL, Packages []sqlcPackage }
		content, err := os.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(content, &config)
		}
		if err != nil {
			s.notes = append(s.notes, fmt.Sprintf("%s cannot be read: %v", s.relative([]string{file})[0], err))
		}
		for _, entry := range slices.Concat(config.SQL, config.Packages) {
			entry.dir = filepath.Dir(file)
			entries = append(entries, entry)
		}
	}
	return entries
}
