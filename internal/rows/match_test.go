package rows

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var posts = Table{Name: "posts"}

func named(names ...string) Columns { return Columns{}.With(names...) }

func value(column string, slot int) Known { return Known{Column: column, Kind: Integer, Slot: slot} }

func constant(column string, v Value) Known { return Known{Column: column, Kind: Text, Constant: v} }

func keyPart(column string, part int) Known {
	return Known{Column: column, Kind: Integer, Slot: part, Part: part}
}

func only(when When, k Known) Known { k.When = when; return k }

func with[T any](v T, edit func(*T)) T { edit(&v); return v }

func insert(known ...Known) Change { return Change{Table: posts, Op: Insert, Known: known} }
func remove(known ...Known) Change { return Change{Table: posts, Op: Delete, Known: known} }

func update(column string, known ...Known) Change {
	return Change{Table: posts, Op: Update, Columns: named(column), Known: known}
}

// spell says which entries each drop takes.
func spell(drops []Drop) string {
	var all []string
	for _, drop := range drops {
		var words []string
		for i, p := range drop.Pairs {
			if i < drop.Parts {
				words = append(words, "key:"+p.Read.Column)
			} else {
				words = append(words, "has:"+p.Read.Column)
			}
		}
		if drop.Absences {
			words = append(words, "absences")
		}
		if len(words) == 0 {
			words = append(words, "whole")
		}
		if drop.Waits {
			words = append(words, "waits")
		}
		all = append(all, strings.Join(words, " "))
	}
	return strings.Join(all, ", ")
}

func TestMatch(t *testing.T) {
	id, member := value("id", 1), value("member", 2)
	list := Dependency{
		Table: posts, Uses: named("id", "member", "title", "rank", "deleted"),
		Tests: named("member", "rank", "deleted"),
		Fixed: []Known{keyPart("member", 1)}, Null: []string{"deleted"}, Held: []Known{value("id", 3)}, Plain: true,
	}
	paged := with(list, func(d *Dependency) { d.Plain = false })
	unheld := with(list, func(d *Dependency) { d.Held = nil })
	twoParts := with(unheld, func(d *Dependency) { d.Fixed = []Known{keyPart("member", 1), keyPart("rank", 2)} })
	anyOf := with(unheld, func(d *Dependency) { d.Fixed = []Known{id} })
	open := with(unheld, func(d *Dependency) { d.Fixed = []Known{constant("state", "open")} })
	bySlug := Dependency{
		Table: posts, Uses: Columns{All: true}, Tests: named("slug"), Fixed: []Known{keyPart("slug", 1)},
		Held: []Known{value("id", 2)}, Plain: true, Lookup: true, Unique: true,
	}
	parent := Dependency{Table: posts, Uses: named("id", "title"), Tests: named("id"), Referenced: true}

	fresh := with(insert(), func(c *Change) { c.New = true })
	softDelete := with(update("deleted", id), func(c *Change) { c.Filled = []string{"deleted"} })
	lone := func(c Change) Change { c.Lone = true; return c }
	late := with(member, func(k *Known) { k.Late = true })
	for _, test := range []struct {
		name   string
		change Change
		read   Dependency
		want   string
	}{
		{"another table", with(remove(), func(c *Change) { c.Table.Name = "tags" }), list, ""},
		{"another schema", with(remove(), func(c *Change) { c.Table.Schema = "old" }), list, ""},
		{"an unused column", update("seen"), list, ""},
		{"another constant", remove(constant("state", "closed")), open, ""},
		{"the same constant", remove(constant("state", "open")), open, "whole"},
		{"another constant afterwards", update("rank", only(After, constant("state", "closed"))), open, "whole"},

		{"the key", insert(member), list, "key:member"},
		{"the key, of another kind", insert(with(member, func(k *Known) { k.Kind = Text })), list, "whole"},
		{"the key, from the result", insert(late), list, "key:member waits"},
		{"the key, only afterwards", update("member", only(After, member)), unheld, "whole"},
		{"a prefix", insert(member), twoParts, "key:member"},
		{"both parts", insert(value("rank", 1), member), twoParts, "key:member key:rank"},
		{"a part that is no prefix", insert(value("rank", 1)), twoParts, "has:rank"},
		{"a value in the key's list", remove(id), anyOf, "has:id"},

		{"an untested column of a held row", update("title", id), list, "has:id"},
		{"the same under an offset", update("title", id), paged, "has:id"},
		{"the same with nothing held", update("title", id), unheld, "whole"},
		{"a held value, only afterwards", update("title", only(After, id)), list, "whole"},

		{"a delete of a held row", remove(id), list, "has:id"},
		{"a soft delete of one", softDelete, list, "has:id"},
		{"a delete under an offset", remove(id), paged, "whole"},
		{"a soft delete under an offset", softDelete, paged, "whole"},
		{"an undelete", update("deleted", id), list, "whole"},

		{"a move to a known key", update("member", id, only(After, member)), list, "has:id, key:member"},
		{"a move to an unknown key", update("member", id), list, "whole"},
		{"a move under an offset", update("member", id, only(After, member)), paged, "whole"},

		{"an insert under an unknown unique key", insert(id), bySlug, "absences"},
		{"a change of that key", update("slug", id), bySlug, "has:id, absences"},
		{"an insert that leaves the key NULL", with(fresh, func(c *Change) { c.Null = []string{"slug"} }), bySlug, ""},

		{"a new parent", fresh, parent, ""},
		{"a parent that may not be new", insert(), parent, "whole"},
		{"a new row that is no parent", fresh, list, "whole"},

		{"nothing known", remove(), list, "whole"},
		{"a lone write that knows nothing", lone(remove()), list, "whole waits"},
		{"a lone write that knows the key", lone(remove(member)), list, "key:member"},
	} {
		if got := spell(Drops([]Change{test.change}, []Dependency{test.read})); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestADropAppliesToTheRowsThatHaveTheReadsConstant(t *testing.T) {
	read := Dependency{Table: posts, Fixed: []Known{keyPart("id", 1), constant("state", "open")}}
	change := insert(
		Known{Column: "id", Kind: Integer, Slot: 1, List: 1}, Known{Column: "state", Kind: Text, Slot: 2, List: 1})
	var values Values
	for i, state := range []string{"open", "closed", "open"} {
		values.Int(1, int64(i))
		values.Text(2, state)
	}
	drop := Match(&change, &read)[0]
	got := fmt.Sprint(slices.Collect(drop.Each(&values)), slices.Collect(drop.Each(new(Values))))
	if got != "[0 2] []" {
		t.Errorf("the rows of three values, and of none: got %s", got)
	}
}

func TestAChangeWithAConditionDropsOnlyWhenThatHoldsOrIsNotKnown(t *testing.T) {
	read := []Dependency{{Table: posts, Fixed: []Known{keyPart("member", 1)}}}
	changes := []Change{insert(Known{Column: Condition, Kind: Boolean, Slot: 1}), insert(value("member", 2))}
	for _, test := range []struct {
		stage Stage
		holds bool
		want  string
	}{{Done, false, "key:member"}, {Done, true, "whole, key:member"}, {Blind, false, "whole"}} {
		var values Values
		values.Bool(1, test.holds)
		values.Int(2, 7)
		made := slices.DeleteFunc(Drops(At(test.stage, changes), read), func(drop Drop) bool {
			return len(slices.Collect(drop.Each(&values))) == 0
		})
		if got := spell(made); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
