package origin

import (
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// rowsCall stands in for the calls that read a statement's rows.
func (r *run) rowsCall(c call, rows value) ([]value, bool) {
	switch name := c.fn.Name(); name {
	case "Next":
		if r.advance(c.pos, rows); r.absent != nil {
			return []value{nothing}, true
		}
		return []value{is(nextRow{statementOf(rows)})}, true
	case "Scan":
		if c.signature.Variadic() {
			r.scan(c.pos, rows, c.args[0])
			return []value{r.rowError(rows)}, true
		}
	case "StructScan", "ScanOne", "ScanAll", "ScanRow":
		all := name == "ScanAll" || name == "StructScan" && c.fn.Signature().Recv() == nil
		if s := statementOf(rows); s != nil && name == "ScanOne" {
			s.FirstRow = true
		}
		return []value{r.scanInto(c, rows, c.args[c.find(isAny)], all)}, true
	case "MapScan":
		r.fill(c.pos, c.args[len(c.args)-1], 0)
		return []value{r.rowError(rows)}, true
	case "Err", "Columns", "ColumnTypes", "FieldDescriptions", "CommandTag", "Values", "RawValues", "SliceScan", "RowToMap":
		return r.returning(c, anything), true
	case "NotFound":
		return []value{r.compute(c.args...)}, true
	case "CollectRows", "CollectOneRow", "CollectExactlyOneRow":
		return r.collectRows(c, rows, name == "CollectRows"), true
	case "ForEachRow":
		r.advance(c.pos, rows)
		r.repeat(func() {
			r.scan(c.pos, rows, c.args[1])
			r.callBack(c, anything)
		})
		return r.returning(c, anything), true
	}
	if kind, ok := strings.CutPrefix(c.fn.Name(), "RowTo"); ok {
		t := c.signature.Results().At(0).Type()
		kind, byAddress := strings.CutPrefix(kind, "AddrOf")
		if byAddress {
			t = pointee(t)
		}
		row := columnValue(statementOf(rows), t, 0, "")
		if kind != "" {
			row = r.structRow(statementOf(rows), t, kind == "StructByPos", true)
		}
		if byAddress {
			row = r.allocate(c.pos, row)
		}
		return []value{row, r.anyError()}, true
	}
	return nil, false
}

// statementOf returns the statement whose rows these are, or nil.
func statementOf(rows value) *statement {
	c, _ := only[cursor](rows.withoutZero())
	return c.of
}

// advance notes a call that moves through rows. With two such calls, neither sees every row.
func (r *run) advance(pos token.Pos, rows value) {
	if r.absent != nil {
		r.findsNothing()
	}
	for _, a := range rows.atoms {
		if c, ok := a.(cursor); ok && c.of != nil {
			c.of.skips = c.of.skips || c.of.advanced.IsValid() && c.of.advanced != pos
			c.of.advanced = pos
		}
	}
}

// rowError is the error of a scan.
func (r *run) rowError(rows value) value {
	if c, ok := first[cursor](rows); ok && c.of != nil && c.of.FirstRow {
		return r.noRow(c.of.driver, "ErrNoRows")
	}
	return r.anyError()
}

// columnValue returns what a variable of type t holds once a column is scanned into it.
func columnValue(of *statement, t types.Type, index int, name string) value {
	if of == nil || types.IsInterface(pointee(t)) || ownMethod(t, "Scan", "ScanText", "ScanInt64", "ScanUUID", "ScanBool", "ScanRow") != nil {
		return anything
	}
	return is(column{of, index, name})
}

// scan puts a row's columns where the elements of a slice point.
func (r *run) scan(pos token.Pos, rows, destinations value) {
	items, known := r.items(destinations)
	if !known {
		r.fill(pos, r.project(r.load(destinations), someIndex), 0)
	}
	for i, dest := range items {
		if dest.typ != nil && isPointer(dest.typ) {
			if v := columnValue(statementOf(rows), pointee(dest.typ), i, ""); has[column](v) {
				r.store(pos, dest, v)
				continue
			}
		}
		r.fill(pos, dest, 0)
	}
}

// scanInto puts one row, or all, into a struct, a scalar or a slice of them, as sqlx does. It returns the error.
func (r *run) scanInto(c call, rows, dest value, all bool) value {
	s := statementOf(rows)
	if all {
		r.advance(c.pos, rows)
	}
	if dest.typ == nil || !isPointer(dest.typ) || all && !isSlice(pointee(dest.typ)) {
		r.fill(c.pos, dest, 0)
		return r.rowError(rows)
	}
	t := pointee(dest.typ)
	if all {
		t = elementType(t)
	}
	row := columnValue(s, t, 0, "")
	if isRowStruct(pointee(t)) {
		if row = r.structRow(s, pointee(t), false, !strings.Contains(packageOf(c.fn), "sqlx") && drivers.has(packageOf(c.fn))); isPointer(t) {
			row = r.allocate(c.pos+1, row)
		}
	}
	if all {
		row = r.allRows(c.pos, s, row)
	}
	r.store(c.pos, dest, row)
	return r.rowError(rows)
}

// allRows returns a slice with an element for each row.
func (r *run) allRows(pos token.Pos, s *statement, row value) value {
	if r.absent != nil {
		return nothing
	}
	return r.allocate(pos, is(&collection{rest: row, rowsOf: s}))
}

func (r *run) collectRows(c call, rows value, all bool) []value {
	r.advance(c.pos, rows)
	s := statementOf(rows)
	var row value
	convert := func() {
		// The function gets a place of its own, since it may allocate.
		v := r.apply(call{pos: c.pos + 1, signature: c.param(1).Underlying().(*types.Signature), args: []value{rows}}, c.args[1])[0]
		if v.guard != nil {
			v = v.guard.value
		}
		row = r.join(row, v)
	}
	if all {
		r.repeat(convert)
		return []value{r.allRows(c.pos, s, row), r.anyError()}
	}
	if convert(); s != nil {
		s.FirstRow = true
	}
	return []value{row, r.noRow(packageOf(c.fn), "ErrNoRows")}
}

// isRowStruct reports whether a t takes a whole row, and not one column.
func isRowStruct(t types.Type) bool {
	_, ok := t.Underlying().(*types.Struct)
	return ok && methodOf(t, "Scan") == nil && typePackage(t) != "time"
}

// A columnField is a field of a struct that stands for a column.
type columnField struct {
	column  string
	indexes []int
	path    []string
	typ     types.Type
}

// columnFields lists the fields of t by their db tags, or else by their names in lower case.
func columnFields(t types.Type, outer *columnField) (list []columnField) {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	for i := range fields.NumFields() {
		field := fields.Field(i)
		tag, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("db"), ",")
		f := columnField{column: tag, indexes: []int{i}, path: []string{field.Name()}, typ: field.Type()}
		if outer != nil {
			f.indexes, f.path = slices.Concat(outer.indexes, f.indexes), slices.Concat(outer.path, f.path)
		}
		if _, isStruct := field.Type().Underlying().(*types.Struct); isStruct && field.Embedded() && tag == "" {
			list = append(list, columnFields(field.Type(), &f)...)
		} else if field.Exported() && tag != "-" {
			if tag == "" {
				f.column = strings.ToLower(field.Name())
			}
			list = append(list, f)
		}
	}
	return list
}

// structRow returns a struct that holds a row, by position or by name.
func (r *run) structRow(s *statement, t types.Type, byPosition, loose bool) value {
	row, fields := anything, columnFields(t, nil)
	if s == nil || methodOf(t, "ScanRow") != nil {
		return row
	}
	s.loose = loose
	for i, field := range fields {
		v := columnValue(s, field.typ, i, "")
		if !byPosition {
			v = columnValue(s, field.typ, 0, field.column)
			// Libraries differ on which of two fields with one name is filled.
			if slices.ContainsFunc(fields, func(other columnField) bool {
				return other.column == field.column && !slices.Equal(other.path, field.path)
			}) {
				continue
			}
		}
		row = r.update(row, field.path, func(value) value { return v })
	}
	return row
}
