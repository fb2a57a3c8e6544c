package skim

import (
	"strings"
	"testing"

	"github.com/cachewright/cachewright/generator/internal/catalog"
	"github.com/cachewright/cachewright/generator/internal/summary"
)

func TestTheClockInAnyDialect(t *testing.T) {
	for expression, want := range map[string]bool{
		"date()": true, "DATETIME( )": true, "strftime('%s')": true, "UTC_TIMESTAMP": true, "sysdate(6)": true,
		"curdate()": true, "date('now')": true, "date(born)": false, "strftime('%Y', born)": false,
		"'date()'": false, "utc_offset": false,
	} {
		s := Statement("SELECT 1 FROM t WHERE a > " + expression)
		if got := len(s.Hazards) == 1 && s.Hazards[0].Kind == summary.Time; got != want || s.WritesAny != "" {
			t.Errorf("%s: uses the time: %v, want %v; %s", expression, got, want, s.WritesAny)
		}
	}
}

func TestWhatDatabasesReadDifferentlyIsNotUnderstood(t *testing.T) {
	c := catalog.New(Server())
	integer := &catalog.Type{Kind: summary.Integer}
	c.Add(&catalog.Table{Name: "t", Columns: []*catalog.Column{{Name: "a", Type: integer}, {Name: "b", Type: integer}}})
	for sql, doubt := range map[string]string{
		"SELECT a FROM t WHERE a = ? AND b || 1":       "||",
		"SELECT a FROM t WHERE a = ? --1 OR true":      "--1",
		`SELECT a FROM t WHERE a = ? AND b = 'x\n'`:    `'x\n'`,
		"SELECT a FROM t WHERE a = ? /*! OR true */":   "/*!",
		"SELECT a FROM t WHERE a = ? AND b = @session": "@session",
	} {
		if got := Summarize(c, sql).ReadsAny; !strings.HasPrefix(got, "has "+doubt) {
			t.Errorf("%s: got %q", sql, got)
		}
	}
	s := Summarize(c, "--sql\nSELECT `A` FROM `T` WHERE b > '?' AND b < ? AND a = ? -- why?\nLIMIT ?, ?")
	if got := s.Accesses[0].Fixed["a"].Values; s.ReadsAny != "" || len(got) != 1 || got[0].N != 2 {
		t.Errorf("a is fixed by %v; %s", got, s.ReadsAny)
	}
}

func TestAColumnBesideAnAggregateIsNotHeld(t *testing.T) {
	c := catalog.New(Server())
	a := &catalog.Column{Name: "a", Type: &catalog.Type{Kind: summary.Integer}}
	c.Add(&catalog.Table{Name: "t", Columns: []*catalog.Column{a}})
	for list, want := range map[string]bool{"a, abs(a)": true, "a, COUNT(*)": false, "a, group_concat(a)": false} {
		if got := len(Summarize(c, "SELECT "+list+" FROM t").Accesses[0].Held) > 0; got != want {
			t.Errorf("%s: held is %v", list, got)
		}
	}
}
