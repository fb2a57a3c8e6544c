package notes

import (
	"context"

	"gorm.io/gorm"
)

// NewStore returns Notes with no cache.
func NewStore(db *gorm.DB) Notes { return store{db} }

type store struct{ db *gorm.DB }

// session uses the context's transaction, if it has one.
func (s store) session(ctx context.Context) *gorm.DB {
	if tx, ok := ctx.Value(txKey{}).(*gorm.DB); ok {
		return tx.WithContext(ctx)
	}
	return s.db.WithContext(ctx)
}

func (s store) notes(ctx context.Context) *gorm.DB {
	return s.session(ctx).Model(&Note{}).Where("tenant = ?", Tenant(ctx))
}

func (s store) ByID(ctx context.Context, id uint) (*Note, error) {
	var note Note
	if err := s.notes(ctx).Take(&note, id).Error; err != nil {
		return nil, err
	}
	return &note, nil
}

func (s store) Latest(ctx context.Context, limit int) ([]Note, error) {
	var notes []Note
	err := s.notes(ctx).Order("id DESC").Limit(limit).Find(&notes).Error
	return notes, err
}

func (s store) Create(ctx context.Context, note *Note) error {
	note.Tenant = Tenant(ctx)
	return s.session(ctx).Create(note).Error
}

func (s store) SetText(ctx context.Context, id uint, text string) error {
	return s.notes(ctx).Where("id = ?", id).Update("text", text).Error
}

func (s store) Delete(ctx context.Context, id uint) error {
	return s.notes(ctx).Where("id = ?", id).Delete(&Note{}).Error
}

func (s store) Transaction(ctx context.Context, fn func(context.Context) error) error {
	return s.session(ctx).Transaction(func(tx *gorm.DB) error {
		return fn(context.WithValue(ctx, txKey{}, tx))
	})
}
