package filter

import (
	_ "embed"
	"slices"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

//go:embed feed.lua
var feedLua string

// FeedLua is the part of an invalidation that sets bits; FeedTo supplies its arguments.
var FeedLua = blocksLua + feedLua

// Feed is what one invalidation tells one filter.
type Feed struct {
	Filter  *Filter
	Added   []Item
	Deleted int
}

// fed is what a writer believes to be the current and the announced version.
// Only it can compute their bits, so the script checks the belief.
type fed struct {
	current, next string
	versions      []*version // those of the two that exist
}

func (s *redisRecords) believe(currentLabel, nextLabel string) (current, next *version) {
	current, next = parseVersion(currentLabel), parseVersion(nextLabel)
	existing := slices.DeleteFunc([]*version{current, next}, func(v *version) bool { return v == nil })
	s.fed.Store(&fed{currentLabel, nextLabel, existing})
	return current, next
}

// FeedTo adds the arguments of FeedLua to a call.
func FeedTo(call *link.Call, feeds []Feed) {
	call.Arg(len(feeds))
	for _, feed := range feeds {
		s := feed.Filter.redis
		belief := s.fed.Load()
		call.Key(s.Key).Arg(belief.current, belief.next, feed.Deleted, len(belief.versions))
		for _, v := range belief.versions {
			call.Arg(string(v.kind), v.id, v.label == belief.current, len(feed.Added))
			s.address(call, v, feed.Added)
		}
	}
}

// Corrected reports whether FeedLua stopped the script, which must then be called again.
func Corrected(reply []string, feeds []Feed) bool {
	if len(reply) != 4 || reply[0] != "" {
		return false
	}
	feeds[link.Int(reply[1])].Filter.redis.believe(reply[2], reply[3])
	return true
}
