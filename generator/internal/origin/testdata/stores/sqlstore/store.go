package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"strings"

	"example.com/stores/model"
)

type Store struct {
	db                  *sql.DB
	get, remove, varied *sql.Stmt
	table               string
	counter             counter
	other               interface{ Touch(id int64) error }
}

type counter interface {
	count(ctx context.Context, org int64) (int, error)
}

type counts struct{ db *sql.DB }

func (c counts) count(ctx context.Context, org int64) (n int, err error) {
	return n, c.db.QueryRowContext(ctx, "select count", org).Scan(&n)
}

func New(db *sql.DB, query string, other interface{ Touch(id int64) error }) (s *Store, err error) {
	s = &Store{db: db, remove: mustPrepare(db, "delete one"), varied: mustPrepare(db, query), counter: counts{db}, other: other}
	s.get, err = db.Prepare("select one")
	return s, err
}

func mustPrepare(db *sql.DB, query string) *sql.Stmt {
	stmt, err := db.Prepare(query)
	if err != nil {
		panic(err)
	}
	return stmt
}

// runs: select one (id) -> name
// absent: ErrNoRows
func (s *Store) Prepared(ctx context.Context, id int64) (name string, err error) {
	err = s.get.QueryRowContext(ctx, id).Scan(&name)
	return
}

// runs: delete one (each(ids))
// begins
func (s *Store) PreparedInTx(ctx context.Context, ids ...int64) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	stmt := tx.StmtContext(ctx, s.remove)
	for i := 0; i < len(ids); i++ {
		if _, err := stmt.Exec(ids[i]); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// opaque: builds its SQL
func (s *Store) PreparedFromArgument() error {
	_, err := s.varied.Exec()
	return err
}

// runs: select count (org)
func (s *Store) KnownInterface(ctx context.Context, org int64) (int, error) {
	return s.counter.count(ctx, org)
}

// opaque: calls Touch through an interface
// varies: depends on other, which can change
func (s *Store) UnknownInterface(id int64) error { return s.other.Touch(id) }

var columns = []string{"id", "name"}

var selectUsers = fmt.Sprintf("select %s from %s", strings.Join(columns, ", "), "users")

func (s *Store) find(ctx context.Context, where string, args ...any) ([]*model.User, error) {
	rows, err := s.db.QueryContext(ctx, selectUsers+" where "+where, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	users := make([]*model.User, 0, 8)
	for rows.Next() {
		u := &model.User{}
		if err := rows.Scan(&u.ID, &u.Name); err != nil {
			return nil, err
		}
		users = append(users, u)
	}
	return users, rows.Err()
}

// runs: select id, name from users where org = $1 (org) -> each(result).ID, each(result).Name
// absent: empty
func (s *Store) List(ctx context.Context, org int64) ([]*model.User, error) {
	return s.find(ctx, "org = $1", org)
}

// runs: select id, name from users where id = $1 (id)
// absent: ErrNotFound
func (s *Store) FirstOfList(ctx context.Context, id int64) (*model.User, error) {
	users, err := s.find(ctx, "id = $1", id)
	if err != nil {
		return nil, err
	} else if len(users) == 0 {
		return nil, model.ErrNotFound
	}
	return users[0], nil
}

// runs: select id, name from users where true () -> each(result)
func (s *Store) Mapped(ctx context.Context) (result []int64, err error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	for _, u := range users {
		result = append(result, u.ID)
	}
	return result, nil
}

// runs: select id, name from users where true ()
func (s *Store) Cut(ctx context.Context) ([]*model.User, error) {
	users, err := s.find(ctx, "true")
	if err != nil {
		return nil, err
	}
	return users[1:], nil
}

// runs: delete many ()
// tests rows
// unchecked: may succeed although DB.QueryContext has failed
func (s *Store) Filtered(ctx context.Context) (ids []int64, err error) {
	rows, _ := s.db.QueryContext(ctx, "delete many")
	for rows.Next() {
		var id int64
		if err := rows.Scan(&id); err != nil || id < 0 {
			continue
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// runs: delete many ()
// tests rows
// unchecked: may succeed although DB.QueryContext has failed
func (s *Store) StopsEarly(ctx context.Context) (ids []int64, err error) {
	rows, _ := s.db.QueryContext(ctx, "delete many")
	for rows.Next() {
		var id int64
		_ = rows.Scan(&id)
		ids = append(ids, id)
		if id > 9 {
			return
		}
	}
	return
}

// runs: delete many ()
// unchecked: may succeed although DB.QueryContext has failed
func (s *Store) SkipsOne(ctx context.Context) (ids []int64, err error) {
	rows, _ := s.db.QueryContext(ctx, "delete many")
	rows.Next()
	for rows.Next() {
		var id int64
		_ = rows.Scan(&id)
		ids = append(ids, id)
	}
	return
}

// runs: select a (org)
// runs: select a desc (org)
func (s *Store) Either(ctx context.Context, org int64, reversed bool) error {
	query := "select a"
	if reversed {
		query += " desc"
	}
	_, err := s.db.ExecContext(ctx, query, org)
	return err
}

// opaque: builds its SQL
// settings: [table]
func (s *Store) Built(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, "delete from "+s.table)
	return err
}

// opaque: builds its SQL
func (s *Store) BuiltInLoop(ctx context.Context, ids []int64) error {
	var query strings.Builder
	query.WriteString("delete from users where false")
	for range ids {
		query.WriteString(" or id = ?")
	}
	_, err := s.db.ExecContext(ctx, query.String())
	return err
}

var changing = "select a"

func Change() { changing = "delete all" }

// opaque: builds its SQL
// varies: depends on sqlstore.changing, which can change
func (s *Store) Variable() error {
	_, err := s.db.Exec(changing)
	return err
}

// runs: update one (u.Name, u.ID) -> u.ID, u.OrgID
// mutates: writes into its argument u
func (s *Store) IntoArgument(ctx context.Context, u *model.User) error {
	return s.db.QueryRowContext(ctx, "update one", u.Name, u.ID).Scan(&u.ID, &u.OrgID)
}

// runs: select many () [followed]
// later: runs a statement that may finish after it has returned
// opaque: calls a function in a variable, which cannot be followed
// unchecked: calls DB.QueryContext where its error cannot be followed
func (s *Store) Iterator(ctx context.Context) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		rows, _ := s.db.QueryContext(ctx, "select many")
		for id := int64(0); rows.Next() && rows.Scan(&id) == nil && yield(id); {
		}
	}
}

// runs: update one (id)
// later: runs a statement that may finish after it has returned
// unchecked: calls DB.Exec where its error cannot be followed
func (s *Store) Later(id int64) { go s.db.Exec("update one", id) }

// opaque: ends a transaction that it did not begin
func (s *Store) Commit(tx *sql.Tx) error { return tx.Commit() }

// runs: insert one () -> #insertId=u.ID
// mutates: writes into its argument u
func (s *Store) SetsID(u *model.User) error {
	result, err := s.db.Exec("insert one")
	if err != nil {
		return err
	}
	u.ID, err = result.LastInsertId()
	return err
}

// runs: insert one ()
// mutates: writes into its argument u
func (s *Store) MaySetID(u *model.User, wanted bool) error {
	result, err := s.db.Exec("insert one")
	if err != nil {
		return err
	}
	if id, _ := result.LastInsertId(); wanted {
		u.ID = id
	}
	return nil
}
