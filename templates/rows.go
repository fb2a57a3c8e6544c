package templates

import (
	"go/types"
	"maps"
	"reflect"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/internal/rows"
)

// The names that package wrap has for the constants of package rows.
var (
	scopeNames = map[rows.Scope]string{rows.Group: "OfGroup", rows.Repository: "OfRepository", rows.Any: "OfAny"}
	opNames    = map[rows.Op]string{rows.Insert: "Insert", rows.Update: "Update", rows.Delete: "Delete"}
	whenNames  = map[rows.When]string{rows.Before: "Before", rows.After: "After"}
	kindNames  = map[rows.Kind]string{
		rows.Integer: "Integer", rows.Boolean: "Boolean", rows.UUID: "UUID", rows.Text: "Text",
	}
	// valueMethods holds the method of wrap.Values that takes each kind.
	valueMethods = map[rows.Kind]string{rows.Integer: "Int", rows.Boolean: "Bool", rows.UUID: "UUID", rows.Text: "Text"}
)

func (l *literal) addFlag(name string, set bool) { l.add(set, name, jen.True()) }
func (l *literal) addNumber(name string, n int)  { l.add(n != 0, name, jen.Lit(n)) }
func (l *literal) addText(name, s string)        { l.add(s != "", name, jen.Lit(s)) }

// defineTables tells the runtime what the schema says.
func (b *builder) defineTables() (code []jen.Code) {
	for _, name := range slices.Sorted(maps.Keys(b.Schema)) {
		var fields literal
		fields.addText("Digest", b.Schema[name].Digest)
		fields.addStrings("Reaches", b.Schema[name].Reaches)
		fields.addFlag("ReachesAny", b.Schema[name].ReachesAny)
		code = append(code, b.field(b.repo).Dot("Define").Call(jen.Lit(name), b.wrap("Definition").Values(fields...)))
	}
	return code
}

// dependencies returns nil for those that the runtime assumes.
func (b *builder) dependencies(list []rows.Dependency) jen.Code {
	if len(list) == 0 || reflect.DeepEqual(list, []rows.Dependency{rows.Unread(rows.NoGroup)}) {
		return nil
	}
	var items []jen.Code
	for _, d := range list {
		fields := literal{keyed("Table", b.table(d.Table))}
		b.addColumns(&fields, "Uses", d.Uses)
		b.addColumns(&fields, "Tests", d.Tests)
		b.addKnown(&fields, "Fixed", d.Fixed)
		fields.addStrings("Null", d.Null)
		b.addKnown(&fields, "Held", d.Held)
		fields.addFlag("Plain", d.Plain)
		fields.addFlag("Lookup", d.Lookup)
		fields.addFlag("Unique", d.Unique)
		fields.addNumber("Asked", d.Asked)
		fields.addNumber("Found", d.Found)
		fields.addFlag("Referenced", d.Referenced)
		b.addTenancy(&fields, d.Tenancy)
		items = append(items, jen.Values(fields...))
	}
	return jen.Index().Add(b.wrap("Dependency")).Add(lines(items...))
}

// changes returns nil for those that the runtime assumes.
func (b *builder) changes(list []rows.Change) jen.Code {
	if reflect.DeepEqual(list, []rows.Change{rows.Unseen(rows.NoGroup)}) {
		return nil
	}
	var items []jen.Code
	for _, c := range list {
		fields := literal{keyed("Table", b.table(c.Table)), keyed("Op", b.wrap(opNames[c.Op]))}
		b.addColumns(&fields, "Columns", c.Columns)
		fields.addStrings("Filled", c.Filled)
		fields.addStrings("Null", c.Null)
		b.addKnown(&fields, "Known", c.Known)
		fields.addFlag("Rekeys", c.Rekeys)
		fields.addFlag("New", c.New)
		fields.addFlag("Lone", c.Lone)
		b.addTenancy(&fields, c.Tenancy)
		items = append(items, jen.Values(fields...))
	}
	return jen.Index().Add(b.wrap("Change")).Add(lines(items...))
}

func (b *builder) table(t rows.Table) jen.Code {
	var fields literal
	fields.addText("Name", t.Name)
	fields.addText("Schema", t.Schema)
	if t.Scope != rows.Shared {
		fields.add(true, "Scope", b.wrap(scopeNames[t.Scope]))
	}
	return b.wrap("Table").Values(fields...)
}

func (b *builder) addColumns(to *literal, name string, columns rows.Columns) {
	if columns.All {
		to.add(true, name, b.wrap("Columns").Values(keyed("All", jen.True())))
	} else {
		to.add(len(columns.Names) > 0, name, b.wrap("Named").Call(texts(columns.Names)...))
	}
}

func (b *builder) addKnown(to *literal, name string, list []rows.Known) {
	var items []jen.Code
	for _, k := range list {
		fields := literal{keyed("Column", jen.Lit(k.Column)), keyed("Kind", b.wrap(kindNames[k.Kind]))}
		fields.addNumber("Slot", k.Slot)
		fields.addText("Constant", string(k.Constant))
		fields.addNumber("Part", k.Part)
		if k.When != rows.Throughout {
			fields.add(true, "When", b.wrap(whenNames[k.When]))
		}
		fields.addNumber("List", k.List)
		fields.addFlag("Late", k.Late)
		items = append(items, jen.Values(fields...))
	}
	to.add(len(items) > 0, name, jen.Index().Add(b.wrap("Known")).Values(items...))
}

func (b *builder) addTenancy(to *literal, t rows.Tenancy) {
	var fields literal
	fields.addStrings("Places", t.Places)
	fields.addFlag("Claimed", t.Claimed)
	fields.addFlag("Ignores", t.Ignores)
	fields.addFlag("Insists", t.Insists)
	to.add(len(fields) > 0, "Tenancy", b.wrap("Tenancy").Values(fields...))
}

// listValues is the body of a function that gives v the slots of a call's arguments, or else those of its results.
// also is more to do with the results.
func (f *fn) listValues(v jen.Code, slots []model.Slot, also ...jen.Code) []jen.Code {
	arguments, results := f.addSlots(v, slots, false), append(f.addSlots(v, slots, true), also...)
	switch {
	case len(results) == 0:
		return []jen.Code{jen.If(jen.Op("!").Add(v).Dot("OfResult")).Block(arguments...)}
	case len(arguments) == 0:
		return []jen.Code{jen.If(jen.Add(v).Dot("OfResult")).Block(results...)}
	}
	return []jen.Code{jen.If(jen.Add(v).Dot("OfResult")).Block(results...).Else().Block(arguments...)}
}

// addSlots goes through each collection once, for all the values that it has.
func (f *fn) addSlots(v jen.Code, slots []model.Slot, ofResult bool) (code []jen.Code) {
	done := make([]bool, len(slots))
	for i, first := range slots {
		if done[i] || first.OfResult != ofResult {
			continue
		}
		code = append(code, f.loops(first.Value.Loops, func(f *fn) (body []jen.Code) {
			for j, slot := range slots {
				if slot.OfResult != ofResult || !slices.Equal(slot.Value.Loops, first.Value.Loops) {
					continue
				}
				method := valueMethods[slot.Kind]
				if model.IsBasic(slot.Value.Type, types.IsUnsigned) {
					method = "Uint"
				}
				done[j], body = true, append(body, jen.Add(v).Dot(method).Call(jen.Lit(j+1), f.expr(slot.Value)))
			}
			return body
		})...)
	}
	return code
}

// readValues lists the values that a read's dependencies name.
func (b *builder) readValues(read *model.Read) jen.Code {
	f, params := b.withRow(read)
	v := f.local("v")
	return jen.Func().Params(append([]jen.Code{jen.Add(v).Op("*").Add(b.wrap("Values"))}, params...)...).
		Block(f.listValues(v, read.Slots)...)
}

// writeValues lists those that a write's changes name.
func (f *fn) writeValues(write *model.Write) jen.Code {
	v := f.local("v")
	var also []jen.Code
	if write.Count != nil {
		also = append(also, jen.Add(v).Dot("Unmatched").Op("=").Add(f.expr(write.Count)).Op("==").Lit(0))
	}
	return jen.Func().Params(jen.Add(v).Op("*").Add(f.wrap("Values"))).Block(f.listValues(v, write.Slots, also...)...)
}

// parts spells the parts of a key that are not plain from the values of columns. It returns nil if there are none.
func (b *builder) parts(read *model.Read) jen.Code {
	key := jen.Op("*").Add(b.file.Qual(wirePath, "Key"))
	var items []jen.Code
	for i, part := range read.Key {
		if part.FromValue == nil {
			continue
		}
		f := b.child()
		k, value := f.local("k"), f.bind(part.FromValue.Vars()[0], "value")
		items = append(items, jen.Lit(i+1).Op(":").Func().Params(jen.Add(k).Add(key),
			jen.Add(value).Add(b.wrap("Value"))).
			Block(b.values.KeyPart(f.names, k, f.expr(part.FromValue), part.Shape, f.optional(read.Fold))))
	}
	if items == nil {
		return nil
	}
	return jen.Map(jen.Int()).Func().Params(key, b.wrap("Value")).Add(lines(items...))
}
