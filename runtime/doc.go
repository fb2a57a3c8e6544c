// Package runtime runs the wrappers that cachewright generates.
//
// A program makes one [Cache] and passes it to each generated constructor:
//
//	cache, err := runtime.New(runtime.Options{Redis: rdb, Namespace: "shop"})
//	defer cache.Close()
//	products, err := catalog.NewCachedProducts(postgresProducts, cache)
//
// A read that starts after a write has returned sees that write, on any
// instance. A missing key is loaded once for the fleet, the load on the origin
// is bounded, and a failing Redis fails no call.
//
// What generated code calls is in package wrap, which programs have no need of.
package runtime
