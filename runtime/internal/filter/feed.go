package filter

import (
	_ "embed"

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

// fed is the pair of versions that a writer believes to be current and announced.
// Only it can compute their bits, so the script checks the belief.
type fed struct {
	labels   [2]string
	versions [2]*version
}

func (s *redisRecords) believe(current, announced string) {
	s.fed.Store(&fed{[2]string{current, announced}, [2]*version{parseVersion(current), parseVersion(announced)}})
}

// FeedTo adds the arguments of FeedLua to a call.
func FeedTo(call *link.Call, feeds []Feed) {
	call.Arg(len(feeds))
	for _, feed := range feeds {
		s := feed.Filter.redis
		belief := s.fed.Load()
		versions := 0
		for _, v := range belief.versions {
			if v != nil {
				versions++
			}
		}
		call.Key(s.record).Arg(belief.labels[0], belief.labels[1], feed.Deleted, versions)
		for i, v := range belief.versions {
			if v != nil {
				call.Arg(string(v.kind), v.id, [...]string{"current", "next"}[i], len(feed.Added))
				s.address(call, v, feed.Added)
			}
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
