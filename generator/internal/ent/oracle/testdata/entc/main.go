// Command entc has ent generate the client.
package main

import (
	"log"

	"entgo.io/ent/entc"
	"entgo.io/ent/entc/gen"
)

func main() {
	features := entc.FeatureNames("sql/upsert", "sql/modifier", "sql/lock", "namedges")
	if err := entc.Generate("./ent/schema", &gen.Config{}, features); err != nil {
		log.Fatal(err)
	}
}
