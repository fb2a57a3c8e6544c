package main

import (
	"math/rand/v2"
	"time"
)

// An incident is traffic that every contender gets alike.
type incident struct {
	title, detail string
	contenders    []contender
	// The IDs 1 to warm are filled, and then idle passes, before the measurement starts.
	warm    int64
	idle    time.Duration
	traffic func(*fleet)
}

var incidents = []incident{
	{
		title:      "A flood of absent IDs",
		detail:     "4,000 calls a second, each for a new ID",
		contenders: []contender{plain(shortTTL), withGuarded},
		traffic:    func(f *fleet) { f.send(8000, 2*time.Second, from(rows+1)) },
	},
	{
		title:      "A hot key has just expired",
		detail:     "1,000 callers ask for it at once",
		contenders: []contender{plain(shortTTL), withGuarded},
		warm:       1,
		idle:       shortTTL,
		traffic: func(f *fleet) {
			time.Sleep(200 * time.Millisecond)
			f.send(1000, 0, among(1))
		},
	},
	{
		title:      "2,000 keys filled in the same second",
		detail:     "4,000 calls a second on them; ttl=8s jitter=50%",
		contenders: []contender{plain(longTTL), withSpread},
		warm:       2000,
		traffic:    func(f *fleet) { f.send(40_000, 10*time.Second, among(2000)) },
	},
	{
		title:      "Redis dies under load",
		detail:     "4,000 calls a second on 200 keys; Redis stops at 0.5 s",
		contenders: []contender{plain(shortTTL), withGuarded, withLenient},
		warm:       200,
		traffic: func(f *fleet) {
			time.AfterFunc(500*time.Millisecond, f.killRedis)
			f.send(10_000, 2500*time.Millisecond, among(200))
		},
	},
}

// from gives each call the next ID.
func from(first int64) func(int) int64 {
	return func(call int) int64 { return first + int64(call) }
}

// among picks from the IDs 1 to n at random, the same way in every run.
func among(n int64) func(int) int64 {
	random := rand.New(rand.NewPCG(1, 2))
	return func(int) int64 { return 1 + random.Int64N(n) }
}
