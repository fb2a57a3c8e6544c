package gormstore

import (
	"encoding/json"

	"example.com/stores/model"
)

// runs: SELECT "users"."id" AS "output 0", "users"."name" AS "output 1" FROM "users" WHERE true AND ("users"."id" = $1) LIMIT 1 (id) -> output 1=result
func (s *Store) NeedsName(id int64) (string, error) {
	var u model.User
	err := s.db.Take(&u, id).Error
	return u.Name, err
}

type person model.User

// runs: SELECT "users"."id" AS "output 0", "users"."org_id" AS "output 1", "users"."name" AS "output 2" FROM "users" WHERE true AND ("users"."id" = $1) LIMIT 1 (id) -> output 0=result.ID, output 1=result.OrgID, output 2=result.Name
func (s *Store) NeedsConverted(id int64) (person, error) {
	var u model.User
	err := s.db.Take(&u, id).Error
	return person(u), err
}

// runs: SELECT "users"."id" AS "output 0", "users"."org_id" AS "output 1", "users"."name" AS "output 2" FROM "users" WHERE true AND ("users"."id" = $1) LIMIT 1 (id)
// tests rows
func (s *Store) NeedsEncoded(id int64) ([]byte, error) {
	var u model.User
	if err := s.db.Take(&u, id).Error; err != nil {
		return nil, err
	}
	return json.Marshal(&u)
}

// runs: SELECT "users"."id" AS "output 0", "users"."org_id" AS "output 1", "users"."name" AS "output 2" FROM "users" WHERE true AND ("users"."id" = $1) LIMIT 1 (id)
func (s *Store) NeedsCompared(id int64) (bool, error) {
	var u model.User
	err := s.db.Take(&u, id).Error
	return u == model.User{}, err
}
