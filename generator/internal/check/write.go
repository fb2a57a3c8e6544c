package check

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/diag"
	"github.com/cachewright/cachewright/generator/internal/directive"
	"github.com/cachewright/cachewright/generator/model"
	"github.com/cachewright/cachewright/generator/model/shape"
)

func (m *method) linkWrite() {
	m.Write = &model.Write{}
	m.declareRefused()
	m.checkFinishes()
	if m.verb != nil {
		items, err := m.verb.Args.List()
		m.broken = !m.repo.OK(err)
		for _, item := range items {
			if target := m.target(item); target != nil {
				m.Write.Targets = append(append(m.Write.Targets, target), computed(target)...)
			} else {
				m.broken = true
			}
		}
	}
	for _, d := range m.All("keep") {
		for _, name := range m.repo.List(d, "Count") {
			kept := m.read(name)
			switch {
			case kept == nil:
				m.broken = true
			case m.Write.Names(kept.Read):
				m.errorf(name.Pos, "both names %s and keeps it: remove one", name)
			default:
				m.Write.Keeps = append(m.Write.Keeps, kept.Read)
			}
		}
	}
}

func (m *method) target(text directive.Text) *model.Target {
	named, args := m.reference(text)
	if named == nil {
		for _, arg := range args {
			if arg.Source != "_" {
				m.value(m.scope, arg, anything) // for its own problems
			}
		}
		return nil
	}
	read := named.Read
	target := &model.Target{Read: read, Source: text.Source}
	given := len(args)
	for len(args) > 0 && args[len(args)-1].Source == "_" {
		args, target.Prefix = args[:len(args)-1], true
	}
	if given > max(len(read.Key), 1) || len(args) > len(read.Key) || len(args) < len(read.Key) && !target.Prefix {
		m.wrongParts(text, read, given, ", or end with _ for the rest")
		return nil
	}
	for i, arg := range args {
		part := m.targetPart(arg, read.Key[i].Shape.Type)
		if part == nil {
			return nil
		}
		target.Parts = append(target.Parts, part)
	}
	isAmbiguous := func(part model.KeyPart) bool { return part.Shape.Ambiguous() }
	if i := slices.IndexFunc(read.Key[:len(args)], isAmbiguous); i >= 0 {
		target.Parts, target.Prefix, target.Widened = target.Parts[:i], true, true
	}
	named.needFold(len(target.Parts), "a write names it", "write _ for that part")
	return target
}

// computed returns the key that target names if its values are the read's parameters and not the
// parts computed from them. With "key strings.ToLower(email)" both are strings, so both keys are dropped.
func computed(target *model.Target) []*model.Target {
	other := *target
	other.Parts, other.Implied = slices.Clone(target.Parts), true
	for i, given := range target.Parts {
		part := target.Read.Key[i].Expr
		vars := slices.Compact(part.Vars())
		switch value := given.Fallible(); {
		case part.Bare() != nil || len(vars) != 1:
		case given.AssignableTo(vars[0].Type):
			other.Parts[i] = part.Substitute(vars[0], given)
		case value != nil && fallibleFits(value, vars[0].Type):
			// A call with two results cannot stand inside the part, so all that it could be goes.
			other.Parts, other.Prefix = other.Parts[:i], true
			return []*model.Target{&other}
		}
	}
	if slices.Equal(other.Parts, target.Parts) {
		return nil
	}
	return []*model.Target{&other}
}

func (m *method) targetPart(arg directive.Text, want types.Type) *model.Expr {
	if arg.Source == "_" {
		m.errorf(arg.Pos, "has _ before a named part, but only the end of a key can be left open: "+
			"reorder the parts with cache:key")
		return nil
	}
	e := m.value(m.scope, arg, anything)
	if e == nil || !m.repeatable(e) {
		return nil
	}
	if !fitsPart(e, want) {
		m.errorf(arg.Pos, "gives %s, of type %s, for a key part of type %s: change or convert it",
			arg, m.repo.typeName(cmp.Or(e.Fallible(), e.Type)), m.repo.typeName(want))
		return nil
	}
	return e
}

func fitsPart(e *model.Expr, want types.Type) bool {
	if value := e.Fallible(); value != nil {
		return fallibleFits(value, want)
	}
	return e.AssignableTo(want)
}

// fallibleFits reports whether the T of a (T, error) can be a want.
// Go has no way to convert the int64 of LastInsertId in place.
func fallibleFits(value, want types.Type) bool {
	return types.AssignableTo(value, want) ||
		types.Identical(value, value.Underlying()) && types.ConvertibleTo(value, want) &&
			model.IsBasic(value, types.IsInteger) == model.IsBasic(want, types.IsInteger)
}

func (m *method) finishWrite() {
	if m.repo.hasBrokenRead {
		return
	}
	m.checkGroups()
	m.checkSecondKeys()
	m.askWhatIsRefused()
	for _, other := range m.repo.filtered {
		read := other.Read
		if !model.ShareGroup(m.Groups, read.Groups) || m.sql.Understands(other.sql) {
			continue
		}
		makesKeys := m.Verb == "write" || m.Verb == "update" && (read.Via != nil || other.Find("via") != nil)
		if makesKeys && !m.Write.Names(read) && !slices.Contains(m.Write.Keeps, read) {
			m.errorf(m.verbPos(), "may make a key of %s exist, which its filter would then reject: "+
				"name the key as %[1]s(key), add //cache:keep %[1]s if it cannot, "+
				"or name %[1]s(_) to suspend the filter until it is rebuilt", read.Name)
		}
	}
}

func (m *method) mayBeBrokenRead() bool { return m.broken && (m.Verb == "get" || m.Verb == "") }

// checkGroups catches a misspelt group, which would leave the intended reads stale.
func (m *method) checkGroups() {
	for _, group := range m.Groups {
		var known []string
		for _, other := range m.repo.methods {
			if other.Read != nil {
				known = append(known, other.Groups...)
			}
		}
		if !slices.Contains(known, group) {
			slices.Sort(known)
			m.errorf(m.Find("group").Pos, "is in the group %s, which holds no read: put a get in it, "+
				"or use one that has some (%s)",
				group, diag.Choices(slices.Compact(known)))
		}
	}
}

// checkSecondKeys refuses ByID(u.ID), ByEmail(u.Email): after a rename the old email would still answer.
func (m *method) checkSecondKeys() {
	keys := map[*model.Read][]string{}
	var reads []*model.Read
	for _, target := range m.Write.Targets {
		read := target.Read
		if target.Prefix || target.Implied || read.Lag > 0 || m.repo.byName[read.Name].Find("via") != nil ||
			rowType(read) == nil ||
			m.sql.Understands(m.repo.byName[read.Name].sql) {
			continue
		}
		if keys[read] == nil {
			reads = append(reads, read)
		}
		var parts []string
		for _, part := range target.Parts {
			parts = append(parts, part.Canonical())
		}
		slices.Sort(parts)
		keys[read] = append(keys[read], strings.Join(parts, ","))
		slices.Sort(keys[read])
	}
	for i, a := range reads {
		for _, b := range reads[i+1:] {
			if types.Identical(rowType(a), rowType(b)) && !slices.Equal(keys[a], keys[b]) {
				m.errorf(m.verb.Pos, "names %s and %s, which return the same row by different keys, "+
					"so a changed key would still answer to its old value: "+
					"mark the second key with //cache:via, or leave it out to drop it whole", a.Name, b.Name)
			}
		}
	}
}

// rowType returns the struct that a read returns. The standard library's, such as time.Time, are columns and not rows.
func rowType(read *model.Read) types.Type {
	t := model.Pointee(read.Value.Vars[0].Type)
	if !model.Is[*types.Struct](t) {
		return nil
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && shape.IsStandard(named.Obj().Pkg()) {
		return nil
	}
	return t
}
