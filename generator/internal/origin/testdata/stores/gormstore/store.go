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

// opaque: uses an ORM
// context: model.Tenant [Tenant]
// absent: ErrRecordNotFound
func (s *Store) First(ctx context.Context, id int64) (*model.User, error) {
	var u model.User
	if err := s.db.WithContext(ctx).Scopes(ofTenant(ctx)).First(&u, id).Error; err != nil {
		return nil, err
	}
	return &u, nil
}

// opaque: uses an ORM
// absent: ErrNotFound
func (s *Store) Generic(ctx context.Context, id int64) (model.User, error) {
	u, err := gorm.G[model.User](s.db).Where("id = ?", id).First(ctx)
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return u, model.ErrNotFound
	}
	return u, err
}

// opaque: uses an ORM
// absent: nil
func (s *Store) Affected(name string) (*model.User, error) {
	var u model.User
	result := s.db.Limit(1).Find(&u, "name = ?", name)
	if result.Error != nil || result.RowsAffected == 0 {
		return nil, result.Error
	}
	return &u, nil
}

// opaque: uses an ORM
// mutates: writes into its argument total
func (s *Store) Count(total *int64) error { return s.db.Model(&model.User{}).Count(total).Error }

// opaque: uses an ORM
// writes: calls DB.FirstOrCreate
func (s *Store) GetOrCreate(name string) (u model.User, err error) {
	return u, s.db.Where("name = ?", name).FirstOrCreate(&u).Error
}

// opaque: uses an ORM
// must run: locks rows
func (s *Store) Locked(id int64) (u model.User, err error) {
	return u, s.db.Clauses(clause.Locking{Strength: "UPDATE"}).First(&u, id).Error
}

type Page struct{ Views int }

func (p *Page) AfterFind(db *gorm.DB) error { return db.Model(p).Update("views", p.Views+1).Error }

// opaque: uses an ORM
// writes: calls DB.Update
// partial: can fail after it has made a change
func (s *Store) Hooked() (pages []Page, err error) { return pages, s.db.Find(&pages).Error }

// opaque: uses an ORM
// writes: calls DB.Create
// partial: can fail after it has made a change
func (s *Store) TwoWrites(a, b *model.User) error {
	if err := s.db.Create(a).Error; err != nil {
		return err
	}
	return s.db.Create(b).Error
}

// opaque: uses an ORM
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
