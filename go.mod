module github.com/cachewright/cachewright

go 1.26.0

// Users build with these versions or later ones, so each is as low as it can usefully be. otter had races before
// v2.4, go-redis could not bypass its client-side cache before v9.24, and x/tools reads Go 1.27 from v0.44.
require (
	github.com/aymanbagabas/go-udiff v0.4.0
	github.com/bits-and-blooms/bloom/v3 v3.7.1
	github.com/cespare/xxhash/v2 v2.3.0
	github.com/dave/jennifer v1.7.0
	github.com/jinzhu/inflection v1.0.0
	github.com/maypok86/otter/v2 v2.4.0
	github.com/redis/go-redis/v9 v9.24.0
	github.com/sqlc-dev/marino v0.4.0
	github.com/sqlc-dev/oliphant v0.2.1
	go.yaml.in/yaml/v3 v3.0.5
	golang.org/x/sync v0.20.0
	golang.org/x/sys v0.50.0
	golang.org/x/time v0.5.0
	golang.org/x/tools v0.44.0
)

require (
	github.com/bits-and-blooms/bitset v1.24.2 // indirect
	go.uber.org/atomic v1.12.0 // indirect
	golang.org/x/mod v0.35.0 // indirect
	golang.org/x/text v0.19.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)
