package dialect

import (
	"fmt"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/origin"
	"github.com/cachewright/cachewright/generator/internal/skim"
)

// ORMs lists the names under which cache:schema takes an ORM's models for the schema.
var ORMs = []string{"gorm", "ent"}

// Models returns the dialect of the models that some methods use. Their database may be any.
func Models(name string, reader *origin.Reader, methods []*origin.Method) (Dialect, error) {
	var c *catalog.Catalog
	var err error
	switch name {
	case "gorm":
		c, err = reader.GormCatalog(methods)
	case "ent":
		c, err = reader.EntCatalog(methods)
	default:
		err = fmt.Errorf("%s is not known", name)
	}
	if err != nil {
		return Dialect{}, err
	}
	d := newDialect(c, skim.Summarize, skim.Summarize)
	d.OfModels = true
	return d, nil
}
