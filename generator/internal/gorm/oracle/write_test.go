package oracle

import "fmt"

// write makes up a method that changes rows.
func (m *method) write(n int) string {
	t := m.anyTable()
	m.lines = []string{"q := s.db.WithContext(ctx).Offset(0)"}
	var call string
	switch kind := m.IntN(20); {
	case kind < 4:
		call = m.create(t)
	case kind < 6:
		m.choose(t)
		call = m.text(t, "q.Save(<*{M}>).Error", "q.Save(<*{M}>).Error", "q.Save(<[]{M}>).Error")
	case kind < 12:
		call = m.update(t)
	case kind < 15:
		call = m.delete(t)
	case kind < 17 && t.associations != nil:
		a := pick(m, t.associations...)
		call = m.text(t, `q.Model(<*{M}>).Association("`+a.field+`")`+pick(m, ".", ".", ".", ".Unscoped().")) +
			m.text(tableOf(a.model), "Append(<*{M}>)", "Replace(<*{M}>)", "Delete(<*{M}>)", "Clear()")
	case kind < 18:
		m.always(m.text(t, "Where(&{M}{literal})", `Where(map[string]any{"{c}": <c>})`))
		m.add(m.text(t, "Attrs(<{M}>)", "Assign({M}{literal})", `Assign(map[string]any{"score": <int>})`, "Debug()"))
		call = m.text(t, "q.FirstOrCreate(&{M}{}).Error")
	case kind < 19:
		call = m.text(t, `q.Exec("UPDATE {t} SET score = ? WHERE {c} = ?", <int>, <c>).Error`,
			`q.Exec("DELETE FROM {t} WHERE {c} IN ?", <cs>).Error`)
	default:
		m.lines = []string{"q := gorm.G[" + t.model + "](s.db).Where(" + m.condition(t) + ")", "_, err := q." +
			m.text(t, `Update(ctx, "{c}", <c>)`, "Updates(ctx, {M}{literal})", "Updates(ctx, <{M}>)", "Delete(ctx)")}
		call = "err"
	}
	m.lines = append(m.lines, "return "+call)
	return m.spell(fmt.Sprint("Change", n), "error")
}

// choose may limit the fields of a write.
func (m *method) choose(t *table) {
	if m.chance(3) {
		m.add(m.text(t, `Select("{F}")`, `Select("{c}", "score")`, `Select("*")`, `Omit("{F}")`, `Omit("{t}.{c}")`,
			"Omit(clause.Associations)", `Select("{F}", clause.Associations)`))
	}
}

func (m *method) create(t *table) string {
	m.choose(t)
	if m.chance(3) {
		m.add("Clauses(clause.OnConflict{" + m.text(t, "DoNothing: true", "UpdateAll: true", "UpdateAll: <bool>",
			`Columns: []clause.Column{{Name: "{k}"}}, DoUpdates: clause.AssignmentColumns([]string{"{c}", "name"})`,
			`Columns: []clause.Column{{Name: "{k}"}}, DoUpdates: clause.Assignments(map[string]any{"score": <int>})`,
		) + "})")
	}
	return m.text(t, "q.Create(<*{M}>).Error", "q.Create(<*{M}>).Error", "q.Create(&{M}{literal}).Error",
		"q.Create(<[]*{M}>).Error", "q.CreateInBatches(<[]{M}>, 1).Error",
		`q.Model(&{M}{}).Create(map[string]any{"{c}": <c>}).Error`)
}

func (m *method) update(t *table) string {
	if m.chance(2) {
		m.always(m.text(t, "Model(&{M}{})", `Model(&{M}{}).Table("{t}")`))
		m.conditions(t, 1)
	} else {
		m.always(m.text(t, "Model(<*{M}>)", "Model(<*{M}>)", "Model(&{M}{literal})", "Model(<[]{M}>)"))
		m.conditions(t, 0)
	}
	m.choose(t)
	return "q." + m.text(t, `Update("{c}", <c>)`, `Update("{F}", <c>)`, `UpdateColumn("{c}", <c>)`,
		`Update("score", gorm.Expr("(score + ?) % 4", <int>))`, `Updates(map[string]any{"{c}": <c>, "Score": 1})`,
		"Updates({M}{literal})", "Updates(<*{M}>)", "UpdateColumns(<{M}>)", "Updates(<Brief>)") + ".Error"
}

func (m *method) delete(t *table) string {
	m.conditions(t, 0)
	if t.associations != nil && m.chance(3) {
		m.add("Select(" + pick(m, "clause.Associations", `"`+pick(m, t.associations...).field+`"`) + ")")
	}
	if m.chance(2) {
		return "q.Delete(&" + t.model + "{}, " + m.condition(t) + ").Error"
	}
	return m.text(t, "q.Delete(<*{M}>).Error", "q.Delete(&{M}{literal}).Error", "q.Delete(<[]{M}>).Error",
		"q.Model(<*{M}>).Delete(&{M}{}).Error")
}
