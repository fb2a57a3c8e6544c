// Package libraries pins those that the cases in ../cases/init/libraries use, and that the root module must not need.
package libraries

import (
	_ "github.com/Masterminds/squirrel"
	_ "github.com/georgysavva/scany/v2/sqlscan"
	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jmoiron/sqlx"
	_ "github.com/uptrace/bun"
	_ "github.com/zeromicro/go-zero/core/stores/builder"
	_ "github.com/zeromicro/go-zero/core/stores/sqlc"
	_ "gorm.io/gorm"

	_ "github.com/cachewright/cachewright/runtime"
)
