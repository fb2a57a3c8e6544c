package fleettest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cachewright/cachewright/runtime"
	"github.com/cachewright/cachewright/runtime/stats"
)

// This file is a small program that keeps notes. It is compiled against the last release too.

const notesVariable = "FLEETTEST_NOTES"

// addition is where a release has the reads of events.
type addition string

const (
	nothingAdded    addition = ""
	readAdded       addition = "a read"
	repositoryAdded addition = "a repository"
)

// notesJob describes one instance of the program.
type notesJob struct {
	Addr, Namespace, Dir string
	Added                addition
	Busy                 bool          // it reads all the time, and so holds a lease
	RedisTimeout         time.Duration // zero for the default
}

// notesCall is a line of the program's input, and notesAnswer one of its output.
type notesCall struct {
	Method string
	ID     int64
	Text   string
}

type notesAnswer struct {
	Text   string // or noNote
	Loaded bool   // the origin was read
	Leased bool   // the instance holds a lease
}

const noNote = "(none)"

// busyID is the note that a busy instance keeps reading. No call names it.
const busyID = -1

// noteFiles is the origin: a directory that all instances share.
type noteFiles struct {
	dir   string
	loads atomic.Int64 // but for those of busyID
}

func (o *noteFiles) path(kind string, id int64) string {
	return filepath.Join(o.dir, fmt.Sprint(kind, id))
}

func (o *noteFiles) read(kind string, id int64) (string, error) {
	if id != busyID {
		o.loads.Add(1)
	}
	text, err := os.ReadFile(o.path(kind, id))
	if errors.Is(err, fs.ErrNotExist) {
		return "", ErrNoItem
	}
	return string(text), err
}

// write replaces a file in one step, since a refresh may be reading it.
func (o *noteFiles) write(kind string, id int64, text string) error {
	draft := o.path("draft", id)
	if err := os.WriteFile(draft, []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, o.path(kind, id))
}

func (o *noteFiles) Text(_ context.Context, id int64) (string, error) { return o.read("text", id) }

func (o *noteFiles) LastEvent(_ context.Context, id int64) (string, error) {
	return o.read("event", id)
}

func (o *noteFiles) LocalEvent(_ context.Context, id int64) (string, error) {
	return o.read("event", id)
}

func (o *noteFiles) SetText(_ context.Context, id int64, text string) error {
	return o.write("text", id, text)
}

func (o *noteFiles) Record(_ context.Context, id int64, event string) error {
	return o.write("event", id, event)
}

// notesProgram is the wrappers of one instance. Its events are nil if nothing was added.
type notesProgram struct {
	notes  Notes
	events Events
}

func newNotesProgram(t *testing.T, added addition, origin *noteFiles, cache *runtime.Cache) notesProgram {
	if added == readAdded {
		more, err := NewCachedMoreNotes(origin, cache)
		must(t, err)
		return notesProgram{more, more}
	}
	notes, err := NewCachedNotes(origin, cache)
	must(t, err)
	if added == nothingAdded {
		return notesProgram{notes: notes}
	}
	events, err := NewCachedEvents(origin, cache)
	must(t, err)
	return notesProgram{notes, events}
}

func (p notesProgram) do(ctx context.Context, call notesCall) (text string, err error) {
	switch call.Method {
	case "Text":
		text, err = p.notes.Text(ctx, call.ID)
	case "LastEvent":
		text, err = p.events.LastEvent(ctx, call.ID)
	case "LocalEvent":
		text, err = p.events.LocalEvent(ctx, call.ID)
	case "SetText":
		err = p.notes.SetText(ctx, call.ID, call.Text)
	case "Record":
		err = p.notes.Record(ctx, call.ID, call.Text)
	default:
		err = fmt.Errorf("no method %q", call.Method)
	}
	if errors.Is(err, ErrNoItem) {
		return noNote, nil
	}
	return text, err
}

// TestNotes is the program's main function. It answers calls until its input ends.
func TestNotes(t *testing.T) {
	encoded := os.Getenv(notesVariable)
	if encoded == "" {
		t.Skip("only other tests run this, in a child process")
	}
	var j notesJob
	must(t, json.Unmarshal([]byte(encoded), &j))
	client := redis.NewClient(&redis.Options{Addr: j.Addr})
	defer client.Close()
	cache, err := runtime.New(runtime.Options{
		Redis: client, Namespace: j.Namespace, RedisTimeout: j.RedisTimeout, Logger: slog.New(slog.DiscardHandler),
	})
	must(t, err)
	defer func() { must(t, cache.Close()) }()
	origin := &noteFiles{dir: j.Dir}
	program := newNotesProgram(t, j.Added, origin, cache)
	if j.Busy {
		stop := repeat(time.Millisecond, func() {
			if text, err := program.do(t.Context(), notesCall{Method: "Text", ID: busyID}); text != noNote {
				t.Errorf("a note that never existed gave %q, %v", text, err)
			}
		})
		defer stop()
	}
	for calls, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); calls.More(); {
		var call notesCall
		must(t, calls.Decode(&call))
		loads := origin.loads.Load()
		text, err := program.do(t.Context(), call)
		must(t, err)
		must(t, answers.Encode(notesAnswer{
			Text: text, Loaded: origin.loads.Load() > loads, Leased: cache.Stats().Trust == stats.TrustLease,
		}))
	}
}
