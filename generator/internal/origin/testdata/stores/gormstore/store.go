package gormstore

import (
	"context"
	"errors"

	"example.com/stores/model"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

type Store struct{ db *gorm.DB }

func ofTenant(ctx context.Context) func(*gorm.DB) *gorm.DB {
	return func(db *gorm.DB) *gorm.DB { return db.Where("tenant = ?", model.Tenant(ctx)) }
}

// runs: SELECT "users"."id" AS "output 0", "users"."org_id" AS "output 1", "users"."name" AS "output 2" FROM "users" WHERE true AND (tenant = $1) AND ("users"."id" = $2) ORDER BY "users"."id" LIMIT 1 (?, id) -> output 0=result.ID, output 1=result.OrgID, output 2=result.Name
// context: model.Tenant [Tenant]
// absent: ErrRecordNotFound
func (s *Store) First(ctx context.Context, id int64) (*model.User, error) {
	var u model.User
	if err := s.db.WithContext(ctx).Scopes(ofTenant(ctx)).First(&u, id).Error; err != nil {
		return nil, err
	}
	return &u, nil
}

// runs: SELECT "users"."id" AS "output 0", "users"."org_id" AS "output 1", "users"."name" AS "output 2" FROM "users" WHERE true AND (id = $1) ORDER BY "users"."id" LIMIT 1 (id) -> output 0=result.ID, output 1=result.OrgID, output 2=result.Name
// absent: ErrNotFound
func (s *Store) Generic(ctx context.Context, id int64) (model.User, error) {
	u, err := gorm.G[model.User](s.db).Where("id = ?", id).First(ctx)
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return u, model.ErrNotFound
	}
	return u, err
}

// runs: SELECT "users"."id" AS "output 0", "users"."org_id" AS "output 1", "users"."name" AS "output 2" FROM "users" WHERE true AND (name = $1) LIMIT 1 (name) -> output 0=result.ID, output 1=result.OrgID, output 2=result.Name
// absent: nil
func (s *Store) Affected(name string) (*model.User, error) {
	var u model.User
	result := s.db.Limit(1).Find(&u, "name = ?", name)
	if result.Error != nil || result.RowsAffected == 0 {
		return nil, result.Error
	}
	return &u, nil
}

// runs: SELECT count(*) FROM "users" WHERE true ()
// mutates: writes into its argument total
func (s *Store) Count(total *int64) error { return s.db.Model(&model.User{}).Count(total).Error }

// runs: SELECT "users"."id" AS "output 0", "users"."org_id" AS "output 1", "users"."name" AS "output 2" FROM "users" WHERE true AND (name = $1) ORDER BY "users"."id" LIMIT 1 (name)
// runs: INSERT INTO "users" DEFAULT VALUES ()
// writes: calls DB.FirstOrCreate
// tests rows
func (s *Store) GetOrCreate(name string) (u model.User, err error) {
	return u, s.db.Where("name = ?", name).FirstOrCreate(&u).Error
}

// runs: SELECT "users"."id" AS "output 0", "users"."org_id" AS "output 1", "users"."name" AS "output 2" FROM "users" WHERE true AND ("users"."id" = $1) ORDER BY "users"."id" LIMIT 1 FOR UPDATE (id)
func (s *Store) Locked(id int64) (u model.User, err error) {
	return u, s.db.Clauses(clause.Locking{Strength: "UPDATE"}).First(&u, id).Error
}

type Page struct{ Views int }

func (p *Page) AfterFind(db *gorm.DB) error { return db.Model(p).Update("views", p.Views+1).Error }

// runs: SELECT "pages"."views" AS "part 1" FROM "pages" WHERE true ()
// runs: UPDATE "pages" SET "views" = $1 WHERE true (?) [followed]
// writes: calls DB.Update
// partial: can fail after it has made a change
// unchecked: calls DB.Update where its error cannot be followed
func (s *Store) Hooked() (pages []Page, err error) { return pages, s.db.Find(&pages).Error }

// runs: INSERT INTO "users" ("id", "org_id", "name") VALUES ($1, $2, $3) RETURNING "id" AS "output 0" (?, a.OrgID, a.Name) -> output 0=a.ID [followed]
// runs: INSERT INTO "users" ("id", "org_id", "name") VALUES ($1, $2, $3) RETURNING "id" AS "output 0" (?, b.OrgID, b.Name) -> output 0=b.ID
// writes: calls DB.Create
// partial: can fail after it has made a change
func (s *Store) TwoWrites(a, b *model.User) error {
	if err := s.db.Create(a).Error; err != nil {
		return err
	}
	return s.db.Create(b).Error
}

// runs: INSERT INTO "users" ("id", "org_id", "name") VALUES ($1, $2, $3) RETURNING "id" AS "output 0" (?, a.OrgID, ?) -> output 0=a.ID
// runs: INSERT INTO "users" ("id", "org_id", "name") VALUES ($1, $2, $3) RETURNING "id" AS "output 0" (?, b.OrgID, ?) -> output 0=b.ID
// writes: calls DB.Create
// begins
func (s *Store) TwoWritesInTx(a, b *model.User) error {
	return s.db.Transaction(func(tx *gorm.DB) error {
		if err := tx.Omit("name").Create(a).Error; err != nil {
			return err
		}
		return tx.Create(b).Error
	})
}
