package oracle

// These keep what testdata imports among the module's requirements.
import (
	_ "entgo.io/ent/entc"
	_ "github.com/google/uuid"
	_ "github.com/jackc/pgx/v5/stdlib"

	_ "github.com/cachewright/cachewright/runtime"
)
