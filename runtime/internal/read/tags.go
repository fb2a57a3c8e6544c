package read

// Tags returns the keys of the tags whose drop voids every answer of the read:
// its class's, its filter's, and those of the read that holds its rows.
func (m *Method) Tags() []string {
	tags := []string{m.class.Key}
	if m.filter != nil {
		tags = append(tags, m.filterTag.Key)
	}
	if m.via != nil {
		tags = append(tags, m.via.Target.Tags()...)
	}
	return tags
}
