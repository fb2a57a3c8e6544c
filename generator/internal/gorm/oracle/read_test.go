package oracle

import "fmt"

// read makes up a method that only reads.
func (m *method) read(n int) string {
	t, name := m.anyTable(), fmt.Sprint("Get", n)
	m.lines = []string{"q := s.db.WithContext(ctx)"}
	switch kind := m.IntN(20); {
	case kind < 7:
		m.rows(t, 0)
		m.always(m.order(t))
		return m.end(name, t.model, "q."+pick(m, "First", "Take", "Last")+"(&out, "+m.condition(t)+").Error")
	case kind < 12:
		m.rows(t, 1)
		if m.chance(2) {
			name += "Sorted"
			m.always(m.order(t))
			m.add(m.text(t, "Limit(2)", "Limit(2).Offset(<int>)", "Limit(<int>)", "Debug()"))
		}
		return m.end(name, pick(m, "[]", "[]*")+t.model, "q.Find(&out).Error")
	case kind < 13 && t.associations != nil:
		a := pick(m, t.associations...)
		m.always(m.text(t, "Model(<*{M}>)"))
		if m.chance(2) {
			m.add(m.filter(tableOf(a.model)))
		}
		return m.end(name, "[]"+a.model, `q.Association("`+a.field+`").Find(&out)`)
	case kind < 14:
		m.lines = []string{"q := gorm.G[" + t.model + "](s.db).Where(" + m.condition(t) + ")." + m.order(t)}
		end := pick(m, [2]string{t.model, "First(ctx)"}, [2]string{"[]" + t.model, "Find(ctx)"})
		if t.associations != nil && m.chance(2) {
			m.always(`Preload("` + pick(m, t.associations...).field + `", nil)`)
		}
		m.lines = append(m.lines, "return q."+end[1])
		return m.spell(name, "("+end[0]+", error)")
	case kind < 15:
		m.always(m.text(t, `Raw("SELECT * FROM {t} WHERE {c} = ?", <c>)`,
			`Raw("SELECT * FROM {t} WHERE {c} IN ?", <cs>)`,
			`Raw("SELECT * FROM {t} WHERE ? = ?", clause.Column{Name: "{c}"}, <c>)`,
			`Raw("SELECT * FROM {t} WHERE {c} = @v", sql.Named("v", <c>))`))
		return m.end(name, "[]"+t.model, "q.Scan(&out).Error")
	}
	return m.summary(name, t)
}

// summary ends a read whose result is not a model.
func (m *method) summary(name string, t *table) string {
	m.always(m.text(t, "Model(&{M}{})", "Model(&{M}{})", `Model(&{M}{}).Table("{t}")`))
	m.conditions(t, 1)
	switch m.IntN(5) {
	case 0:
		return m.end(name, "[]Brief", "q."+pick(m, "Scan", "Find")+"(&out).Error")
	case 1:
		m.always(m.text(t, `Select("{t}.name, count(*) AS score").Group("{t}.name")`))
		m.add(m.text(t, `Having("sum({t}.score) > ?", <int>)`))
		return m.end(name, "[]Brief", "q.Scan(&out).Error")
	case 2:
		m.add(pick(m, "Distinct()", "Debug()"))
		return m.end(name, "[]int", m.text(t, `q.Pluck("score", &out).Error`, `q.Pluck("{t}.score", &out).Error`))
	}
	if m.chance(4) {
		m.add(`Distinct("score")`)
	}
	return m.end(name, "int64", "q.Count(&out).Error")
}

func (m *method) end(name, result, call string) string {
	m.lines = append(m.lines, "var out "+result, "err := "+call, "return out, err")
	return m.spell(name, "("+result+", error)")
}

// rows adds the calls that say which rows of a model are read, and what goes with them.
func (m *method) rows(t *table, conditions int) {
	m.always(m.text(t, "Model(&{M}{})", "Offset(0)", `Table("{t}")`))
	m.conditions(t, conditions)
	if m.chance(5) {
		m.add(m.text(t, `Select("{t}.{k}", "{t}.name")`, `Select("{t}.{k}, {t}.score")`, `Select("{t}.score")`,
			`Omit("{F}")`, `Omit("{t}.{c}")`, `Omit("name, score")`, `Select("{t}.*")`))
	}
	if t.associations == nil {
		return
	}
	for range pick(m, 0, 1, 1, 2) {
		m.add(m.related(t, pick(m, t.associations...)))
	}
}

// related returns a join or a preload.
func (m *method) related(t *table, a association) string {
	other := tableOf(a.model)
	switch n := m.IntN(12); {
	case n < 2 && !a.isList:
		condition := m.text(other, "", "", ", s.db.Where(&{M}{literal})")
		return pick(m, "Joins", "InnerJoins") + `("` + a.field + `"` + condition + ")"
	case n == 2:
		alias := fmt.Sprint("j", len(m.lines))
		return m.text(t, `Joins("`+pick(m, "JOIN ", "LEFT JOIN ")+other.name+" "+alias+" ON "+alias+
			`.score = {t}.score AND `+alias+`.name = ?", <string>)`)
	case n < 5 && other.associations != nil:
		return `Preload("` + a.field + "." + pick(m, other.associations...).field + `")`
	case n < 7:
		return `Preload("` + a.field + `", ` + m.condition(other) + ")"
	case n == 7:
		call := m.oneOf(
			func() string { return "Where(" + m.condition(other) + ")" },
			func() string { return m.order(other) + ".Limit(2)" },
			func() string { return pick(m, "Unscoped()", `Omit("name")`) })
		return `Preload("` + a.field + `", func(db *gorm.DB) *gorm.DB { return db.` + call + " })"
	case n == 8:
		return "Preload(clause.Associations)"
	}
	return `Preload("` + a.field + `")`
}
