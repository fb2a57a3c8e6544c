package link

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Entry is one entry of a stream whose IDs are "0-1", "0-2" and so on.
type Entry struct {
	Number int64
	fields map[string]any
}

// Field returns a field's value, or "".
func (e Entry) Field(name string) string {
	value, _ := e.fields[name].(string)
	return value
}

const (
	entriesPerTail = 512
	// An idle server looks at its blocked clients only ten times a second.
	blockSlack = 150 * time.Millisecond
)

func (l *link) Tail(first *Call, stream string, after int64, block time.Duration) (entries []Entry, err error) {
	read := redis.NewXStreamSliceCmd(l.base, "xread", "count", entriesPerTail, "block", Millis(block),
		"streams", stream, "0-"+strconv.FormatInt(after, 10))
	read.SetFirstKeyPos(6)
	cmds := []redis.Cmder{read}
	if first != nil {
		cmds = []redis.Cmder{redis.NewStringSliceCmd(l.base, first.command("evalsha", first.script.sha)...), read}
	}
	err = l.within(blocking, block+blockSlack+l.timeout, func(ctx context.Context, client redis.UniversalClient) error {
		if err := send(ctx, client, cmds...); err != redis.Nil {
			return err
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, found := range read.Val() {
		for _, message := range found.Messages {
			entries = append(entries, Entry{Int(strings.TrimPrefix(message.ID, "0-")), message.Values})
		}
	}
	return entries, nil
}
