package sqlxstore

import (
	"context"
	"database/sql"
	"errors"

	"example.com/stores/model"
	"github.com/jmoiron/sqlx"
)

type base struct{ db *sqlx.DB }

func (b base) one(ctx context.Context, dest any, query string, args ...any) error {
	return b.db.GetContext(ctx, dest, b.db.Rebind(query), args...)
}

type Store struct{ base }

// runs: select where a = $1 and b = $2 (org, name) -> id=result.ID, name=result.Name, org_id=result.OrgID
// absent: nil
func (s Store) Get(ctx context.Context, org int64, name string) (*model.User, error) {
	var u model.User
	if err := s.one(ctx, &u, "select where a = ? and b = ?", org, name); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &u, nil
}

// runs: select one (id) -> id=out.ID, name=out.Name, org_id=out.OrgID
// mutates: writes into its argument out
func (s Store) Into(ctx context.Context, id int64, out *model.User) error {
	return s.one(ctx, out, "select one", id)
}

func all[T any](ctx context.Context, q sqlx.QueryerContext, query string) (rows []T, err error) {
	err = sqlx.SelectContext(ctx, q, &rows, query)
	return rows, err
}

// runs: select many () -> id=each(result).ID, name=each(result).Name, org_id=each(result).OrgID
func (s Store) Generic(ctx context.Context) ([]model.User, error) {
	return all[model.User](ctx, s.db, "select many")
}

// runs: select where org = $1 and id = ANY($2) (org, ids) -> each(result)
func (s Store) In(ctx context.Context, org int64, ids []int64) (result []string, err error) {
	query, args, err := sqlx.In("select where org = ? and id in (?)", org, ids)
	if err != nil {
		return nil, err
	}
	err = s.db.SelectContext(ctx, &result, s.db.Rebind(query), args...)
	return result, err
}

// runs: insert ($1, $2::text) (u.OrgID, u.Name)
func (s Store) Named(ctx context.Context, u *model.User) error {
	_, err := s.db.NamedExecContext(ctx, "insert (:org_id, :name::::text)", u)
	return err
}

// runs: insert ($1) (each(users).ID)
func (s Store) NamedSlice(users []model.User) error {
	_, err := s.db.NamedExec("insert (:id)", users)
	return err
}

// runs: update $1 (id)
// begins
func (s Store) NamedMap(id int64) error {
	tx := s.db.MustBegin()
	stmt, err := tx.PrepareNamed("update :id")
	if err != nil {
		return err
	}
	stmt.MustExec(map[string]any{"id": id})
	return tx.Commit()
}

// runs: select many () -> id=each(result).ID, name=each(result).Name, org_id=each(result).OrgID
func (s Store) StructScan() (result []model.User, err error) {
	rows, err := s.db.Queryx("select many")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var u model.User
		if err := rows.StructScan(&u); err != nil {
			return nil, err
		}
		result = append(result, u)
	}
	return result, rows.Err()
}
