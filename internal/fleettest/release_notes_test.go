package fleettest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
)

var (
	shapeLiteral       = regexp.MustCompile(`NewRepository\("\w+", "\w+"`)
	codeLiteral        = regexp.MustCompile(`Code: +"(\w+)"`)
	fingerprintLiteral = regexp.MustCompile(`(Fingerprint: +"\w+)"`)
)

// shareEntries gives the last release's wrappers the shapes and fingerprints of this one's. The two generators digest
// the same source differently, so the runtimes would otherwise never get as far as opening each other's values.
func shareEntries(t *testing.T, oldWrappers string) {
	current := readFile(t, "notes_cache.go")
	shapes, code := shapeLiteral.FindAllString(current, -1), codeLiteral.FindStringSubmatch(current)
	editFile(t, oldWrappers, func(old string) string {
		oldShapes := shapeLiteral.FindAllString(old, -1)
		if len(shapes) == 0 || len(shapes) != len(oldShapes) || code == nil {
			t.Fatalf("found the shapes %q and the code %q, for the old shapes %q", shapes, code, oldShapes)
		}
		for i, shape := range shapes {
			old = strings.Replace(old, oldShapes[i], shape, 1)
		}
		return fingerprintLiteral.ReplaceAllString(old, "${1}"+code[1]+`"`)
	})
}

// runNotesBeside runs the program of notes_test.go in both releases, with each as a busy and an occasional reader.
func runNotesBeside(each *subtests, oldProgram string) {
	addr := testenv.Redis(each.t).Addr
	habits := map[bool]string{true: "busy", false: "occasional"}
	for name, added := range map[string]struct{ toOld, toNew addition }{
		"the same annotations":       {},
		"the old has another read":   {toOld: readAdded},
		"the new has another read":   {toNew: readAdded},
		"the old has a read 'on' it": {toOld: repositoryAdded},
		"the new has a read 'on' it": {toNew: repositoryAdded},
	} {
		for oldBusy, oldHabit := range habits {
			for newBusy, newHabit := range habits {
				each.run(fmt.Sprintf("%s, old %s, new %s", name, oldHabit, newHabit), func(t *testing.T) {
					older := notesJob{Addr: addr, Namespace: fmt.Sprint("notes", newKeys.Add(1)), Dir: t.TempDir()}
					newer := older
					older.Added, older.Busy, older.RedisTimeout = added.toOld, oldBusy, patience
					newer.Added, newer.Busy = added.toNew, newBusy
					checkNotes(t, &notesChild{notesJob: older, name: "old", program: oldProgram},
						&notesChild{notesJob: newer, name: "new", program: os.Args[0]})
				})
			}
		}
	}
}

func checkNotes(t *testing.T, older, newer *notesChild) {
	plain, other := older, newer
	if older.Added != nothingAdded {
		plain, other = newer, older
	}
	// While it is alone, an instance may learn that this write concerns nobody. That must end when the other starts.
	plain.start(t)
	plain.call("Record", 1, "first")
	plain.call("Record", 1, "second")
	other.start(t)
	if other.Added != nothingAdded {
		checkLocalRead(plain, other)
		checkReadAfterWrite(plain, "Record", other, "LastEvent", 1, "second")
		checkReadAfterWrite(plain, "Record", other, "LastEvent", 2, noNote)
	}
	checkReadAfterWrite(older, "SetText", newer, "Text", 1, noNote)
	checkReadAfterWrite(newer, "SetText", older, "Text", 2, noNote)
	if other.Added != readAdded {
		checkSharedEntries(t, older, newer)
	}
	older.finish()
	newer.finish()
}

// checkReadAfterWrite changes a note that the reader has cached. The reader asks at once, and then after a rest.
func checkReadAfterWrite(writer *notesChild, write string, reader *notesChild, read string, id int64, text string) {
	for _, rest := range []bool{false, true} {
		reader.cache(read, id, text)
		text = fmt.Sprintf("from the %s release, rest=%t", writer.name, rest)
		writer.call(write, id, text)
		if rest {
			reader.rest()
		}
		reader.expectText(read, id, text)
	}
}

// checkLocalRead changes an event that the reader has only in memory. An occasional reader has had no hit yet,
// so neither a tag nor a lease shows its interest.
func checkLocalRead(writer, reader *notesChild) {
	const id = 3
	writer.cache("Text", id, noNote)
	writer.call("Record", id, "first")
	reader.rest()
	reader.expectText("LocalEvent", id, "first")
	writer.call("Record", id, "second")
	reader.expectText("LocalEvent", id, "second")
}

// checkSharedEntries has each release meet the other's values in Redis, both shorter and longer than a header.
func checkSharedEntries(t *testing.T, older, newer *notesChild) {
	origin, id := noteFiles{dir: older.Dir}, int64(100)
	nextNote := func(text string) {
		id++
		if text != noNote {
			must(t, origin.SetText(t.Context(), id, text))
		}
	}
	for _, text := range []string{noNote, "", "a", "\x00\x00\x00\x00\x00\x05other", strings.Repeat("long ", 100)} {
		nextNote(text)
		newer.expectText("Text", id, text)
		older.expectText("Text", id, text)
		// This release reads the old header. That also shows that the two do share their entries.
		await(t, "the new release to use an entry of the old", func() bool {
			nextNote(text)
			older.expectText("Text", id, text)
			return !newer.expectText("Text", id, text).Loaded
		})
	}
}

// notesChild is the program of notes_test.go in a process of its own.
type notesChild struct {
	notesJob
	*child
	name, program string
}

func (c *notesChild) start(t *testing.T) {
	encoded, err := json.Marshal(c.notesJob)
	must(t, err)
	c.child = &child{t: t, cmd: exec.Command(c.program, "-test.run=^TestNotes$")}
	c.cmd.Env, c.cmd.Stderr = append(os.Environ(), notesVariable+"="+string(encoded)), os.Stderr
	c.input, err = c.cmd.StdinPipe()
	must(t, err)
	output, err := c.cmd.StdoutPipe()
	must(t, err)
	c.output = bufio.NewScanner(output)
	must(t, c.cmd.Start())
	t.Cleanup(c.kill)
}

func (c *notesChild) call(method string, id int64, text string) (answer notesAnswer) {
	c.t.Helper()
	must(c.t, json.NewEncoder(c.input).Encode(notesCall{method, id, text}))
	if !c.output.Scan() || json.Unmarshal(c.output.Bytes(), &answer) != nil {
		c.t.Errorf("the %s release answered %s with %q", c.name, method, c.output.Text())
		c.expect("an answer") // which prints the rest of its output
	}
	return answer
}

func (c *notesChild) expectText(method string, id int64, want string) notesAnswer {
	c.t.Helper()
	answer := c.call(method, id, "")
	if answer.Text != want {
		c.t.Fatalf("in the %s release, %s(%d) gave %q, not %q", c.name, method, id, answer.Text, want)
	}
	return answer
}

// cache reads a note until it comes from the cache, and under a lease if the instance is busy.
func (c *notesChild) cache(method string, id int64, want string) {
	c.t.Helper()
	c.expectText(method, id, want)
	await(c.t, "the "+c.name+" release to cache a note", func() bool {
		c.rest()
		answer := c.expectText(method, id, want)
		return !answer.Loaded && (answer.Leased || !c.Busy)
	})
}

// rest keeps an occasional reader's reads more than a window apart.
func (c *notesChild) rest() {
	if !c.Busy {
		time.Sleep(window + window/5)
	}
}
