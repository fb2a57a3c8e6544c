package cacheprom_test

import (
	"fmt"
	"log"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/cacheprom"
)

func ExampleNewCollector() {
	cache, err := runtime.New(runtime.Options{Namespace: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	defer cache.Close()

	registry := prometheus.NewRegistry()
	registry.MustRegister(cacheprom.NewCollector(cache))

	families, err := registry.Gather()
	fmt.Println(families[0].GetName(), err)
	// Output: cachewright_breaker_state <nil>
}
