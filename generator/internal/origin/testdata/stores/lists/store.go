// Package lists has the ways in which stores make a list of question marks.
package lists

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"example.com/stores/model"
	"github.com/jmoiron/sqlx"
)

type Store struct {
	db *sql.DB
	x  *sqlx.DB
}

func (s *Store) exec(query string, args ...any) error {
	_, err := s.db.Exec(query, args...)
	return err
}

type Params struct {
	Org   int64
	IDs   []int64
	Name  string
	Names []string
	Limit int32
}

const twoSlices = "delete where org = ? and id IN (/*SLICE:ids*/?) and a = ? and b NOT IN (/*SLICE:names*/?) limit ?"

// runs: delete where org = ? and id = ANY(?) and a = ? and b <> ALL(?) limit ? (arg.Org, arg.IDs, arg.Name, arg.Names, arg.Limit)
func (s *Store) Sqlc(arg Params) error {
	query := twoSlices
	var queryParams []interface{}
	queryParams = append(queryParams, arg.Org)
	if len(arg.IDs) > 0 {
		for _, v := range arg.IDs {
			queryParams = append(queryParams, v)
		}
		query = strings.Replace(query, "/*SLICE:ids*/?", strings.Repeat(",?", len(arg.IDs))[1:], 1)
	} else {
		query = strings.Replace(query, "/*SLICE:ids*/?", "NULL", 1)
	}
	queryParams = append(queryParams, arg.Name)
	if len(arg.Names) > 0 {
		for _, v := range arg.Names {
			queryParams = append(queryParams, v)
		}
		query = strings.Replace(query, "/*SLICE:names*/?", strings.Repeat(",?", len(arg.Names))[1:], 1)
	} else {
		query = strings.Replace(query, "/*SLICE:names*/?", "NULL", 1)
	}
	queryParams = append(queryParams, arg.Limit)
	return s.exec(query, queryParams...)
}

func marks(n int) string {
	if n == 0 {
		return ""
	}
	return strings.TrimSuffix(strings.Repeat("?, ", n), ", ")
}

func boxed[T any](values []T) []any {
	args := make([]any, len(values))
	for i, v := range values {
		args[i] = v
	}
	return args
}

// runs: delete where org = ? and id = ANY(?) limit ? (org, ids, limit)
func (s *Store) Helpers(org int64, ids []int64, limit int) error {
	args := append(append([]any{org}, boxed(ids)...), limit)
	return s.exec(fmt.Sprintf("delete where org = ? and id in (%s) limit ?", marks(len(ids))), args...)
}

// runs: delete where id = ANY(?) (ids)
func (s *Store) FirstAndRest(ids []int64) error {
	return s.exec("delete where id in (?"+strings.Repeat(",?", len(ids)-1)+")", boxed(ids)...)
}

// runs: delete where id = ANY(?) (ids)
func (s *Store) CutAtTheEnd(ids []int64) error {
	query := "delete where id in (" + strings.Repeat("?,", len(ids))
	return s.exec(query[:len(query)-1]+")", boxed(ids)...)
}

// runs: delete where id = ANY($1) and org = $2 (each(users).ID, org)
func (s *Store) JoinedAndRebound(users []model.User, org int64) error {
	list, args := make([]string, 0, len(users)), make([]any, 0, len(users)+1)
	for _, u := range users {
		list, args = append(list, "?"), append(args, u.ID)
	}
	return s.exec(s.x.Rebind("delete where id in ("+strings.Join(list, ",")+") and org = ?"), append(args, org)...)
}

// runs: update set name = ? where id = ANY(?) and org = ? (name, ids, org)
func (s *Store) Assigned(name string, ids []int64, org int64) error {
	list, args := make([]string, len(ids)), make([]any, len(ids)+2)
	args[0], args[len(ids)+1] = name, org
	for i, id := range ids {
		list[i], args[i+1] = "?", id
	}
	return s.exec("update set name = ? where id in ("+strings.Join(list, ", ")+") and org = ?", args...)
}

// runs: insert values (?, ?, now()) (each(users).OrgID, each(users).Name)
func (s *Store) Rows(users []model.User) (int64, error) {
	var args []any
	for _, u := range users {
		args = append(args, u.OrgID, u.Name)
	}
	rows := strings.TrimRight(strings.Repeat("(?, ?, now()),", len(users)), ",")
	result, err := s.db.Exec("insert values "+rows, args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// runs: select where a = '?' and id <> ALL(?) (ids)
func (s *Store) QuotedMark(ids []int64) error {
	return s.exec("select where a = '?' and id not in ("+marks(len(ids))+")", boxed(ids)...)
}

// runs: delete where id = ANY(?) limit ? ()
func (s *Store) ExpandedAndAddedTo(ids []int64, limit int) error {
	query, args, _ := sqlx.In("delete where id in (?)", ids)
	return s.exec(query+" limit ?", append(args, limit)...)
}

// runs: delete where id = ANY($1) and org = $2 (ids, org)
func (s *Store) NamedAndExpanded(ids []int64, org int64) error {
	query, args, _ := sqlx.Named("delete where id in (:ids) and org = :org", map[string]any{"ids": ids, "org": org})
	query, args, _ = sqlx.In(query, args...)
	return s.exec(s.x.Rebind(query), args...)
}

// The lists below are understood, but not all their values.

// runs: delete where org = ? and a = ANY(?) and b = ANY(?) (org)
func (s *Store) Swapped(org int64, a, b []int64) error {
	args := append(append([]any{org}, boxed(b)...), boxed(a)...)
	return s.exec("delete where org = ? and a in ("+marks(len(a))+") and b in ("+marks(len(b))+")", args...)
}

// runs: delete where org = ? and id = ANY(?) ()
func (s *Store) OutOfOrder(org int64, ids []int64) error {
	return s.exec("delete where org = ? and id in ("+marks(len(ids))+")", append(boxed(ids), org)...)
}

// runs: delete where id = ANY(?) and org = ? (?, org)
func (s *Store) Computed(ids []int64, org int64) error {
	var args []any
	for _, id := range ids {
		args = append(args, id+1)
	}
	return s.exec("delete where id in ("+marks(len(ids))+") and org = ?", append(args, org)...)
}

// runs: delete where id = ANY(?) ()
func (s *Store) Overwritten(ids []int64, other int64) error {
	args := boxed(ids)
	args[0] = other
	return s.exec("delete where id in ("+marks(len(ids))+")", args...)
}

// runs: delete where org = ? and id = ANY(?) ()
func (s *Store) Reversed(org int64, ids []int64) error {
	args := []any{org}
	for _, id := range ids {
		args = append(args, id)
	}
	slices.Reverse(args)
	return s.exec("delete where org = ? and id in ("+marks(len(ids))+")", args...)
}

// runs: delete where org = ANY(?) and id = ANY(?) (?, each(users).ID)
func (s *Store) Crossed(users []model.User) error {
	var args []any
	for _, u := range users {
		args = append(args, u.OrgID)
	}
	for _, u := range users {
		args = append(args, u.ID)
	}
	list := strings.Repeat(",?", len(users))[1:]
	return s.exec("delete where org in ("+list+") and id in ("+list+")", args...)
}

// runs: insert values (?, ?) ()
func (s *Store) RowsOutOfStep(users []model.User) error {
	var args []any
	for _, u := range users {
		args = append(args, u.ID)
	}
	return s.exec("insert values "+strings.Repeat(",(?, ?)", len(users)/2)[1:], args...)
}

// The statements below are not understood.

// opaque: builds its SQL
func (s *Store) Conditions(ids []int64) error {
	return s.exec("delete where false"+strings.Repeat(" or id = ?", len(ids)), boxed(ids)...)
}

// opaque: builds its SQL
func (s *Store) OutsideIn(ids []int64) error {
	return s.exec("delete where id = coalesce("+strings.Repeat("?, ", len(ids))+"5)", boxed(ids)...)
}

// opaque: builds its SQL
func (s *Store) Columns(values []int64) error {
	return s.exec("insert values ("+strings.Repeat(",?", len(values))[1:]+")", boxed(values)...)
}

// opaque: builds its SQL
func (s *Store) Literals(ids []string) error {
	return s.exec("delete where id in (" + strings.Join(ids, ",") + ")")
}

// opaque: builds its SQL
func (s *Store) ReplacedByArgument(list string) error {
	return s.exec(strings.Replace(twoSlices, "/*SLICE:ids*/?", list, 1))
}

// opaque: builds its SQL
func (s *Store) CutAnywhere(ids []int64, n int) error {
	return s.exec("delete where id in ("+strings.Repeat("?,", len(ids))[:n]+")", boxed(ids)...)
}

// opaque: builds its SQL
func (s *Store) JoinedByMore(ids []int64) error {
	var list []string
	for range ids {
		list = append(list, "?")
	}
	return s.exec("delete where id in ("+strings.Join(list, ") or id in (")+")", boxed(ids)...)
}

// opaque: builds its SQL
func (s *Store) RowsOfARead(ids []int64) error {
	return s.exec("select from (values "+strings.Repeat(",(?)", len(ids))[1:]+")", boxed(ids)...)
}
