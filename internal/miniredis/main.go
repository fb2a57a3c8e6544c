// Miniredis serves a miniredis whose TTLs tick, on the address that is its argument.
// It is a module of its own so that users' builds do not come to require miniredis.
package main

import (
	"log"
	"os"
	"time"

	"github.com/alicebob/miniredis/v2"
)

func main() {
	server := miniredis.NewMiniRedis()
	if err := server.StartAddr(os.Args[1]); err != nil {
		log.Fatal(err)
	}
	for last := time.Now(); ; {
		time.Sleep(5 * time.Millisecond)
		now := time.Now()
		server.FastForward(now.Sub(last))
		last = now
	}
}
