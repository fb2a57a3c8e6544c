package gorm

import (
	"regexp"
	"slices"
	"strings"
)

// allAssociations is clause.Associations.
const allAssociations = "~~~as~~~"

// isChosen reports whether Select and Omit let a write have a field.
func (q *query) isChosen(f *field) bool {
	switch selected := q.texts(q.last("Select")); {
	case q.listsField(q.omitted(), f):
		return false
	case selected == nil || slices.Contains(selected, "*"):
		return true
	}
	return q.isSelected(f)
}

// isSelected reports whether Select names a field. An update then sets it even to zero.
func (q *query) isSelected(f *field) bool { return q.listsField(q.texts(q.last("Select")), f) }

var separator = regexp.MustCompile(`[^\pL\pN.*_$@]+`)

func (q *query) omitted() []string {
	names := q.texts(q.last("Omit"))
	if len(names) == 1 && strings.Contains(names[0], ",") {
		return separator.Split(names[0], -1)
	}
	return names
}

// listsField reports whether one of the names that Select or Omit was given means a field.
func (q *query) listsField(names []string, f *field) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		if f.column == "" {
			return name == f.name || name == allAssociations
		} else if found := q.model.find(name); found != nil {
			return found.column == f.column
		} else if q.model == nil {
			return name == f.column
		}
		match := plainColumn.FindStringSubmatch(name)
		return match != nil && (match[1] == "" || match[1] == q.qualifier()) && (match[2] == "" || match[2] == f.column)
	})
}
