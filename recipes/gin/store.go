package members

import (
	"github.com/gin-gonic/gin"
	"gorm.io/gorm"
)

type store struct{ db *gorm.DB }

// NewStore returns the origin.
func NewStore(db *gorm.DB) Members { return store{db} }

func (s store) session(c *gin.Context) *gorm.DB {
	if tx, ok := c.Value(txKey).(*gorm.DB); ok {
		return tx
	}
	return s.db.WithContext(c.Request.Context())
}

func (s store) first(c *gin.Context, condition string, arg any) (*Member, error) {
	member := new(Member)
	if err := s.session(c).Where("club = ?", club(c)).First(member, condition, arg).Error; err != nil {
		return nil, err
	}
	return member, nil
}

func (s store) ByID(c *gin.Context, id uint) (*Member, error) { return s.first(c, "id = ?", id) }

func (s store) ByEmail(c *gin.Context, email string) (*Member, error) {
	return s.first(c, "email = ?", email)
}

func (s store) Create(c *gin.Context, member *Member) error {
	member.Club = club(c)
	return s.session(c).Create(member).Error
}

func (s store) Rename(c *gin.Context, id uint, name string) error {
	return s.session(c).Model(&Member{}).Where("club = ? AND id = ?", club(c), id).Update("name", name).Error
}

func (s store) Transaction(c *gin.Context, fn func(*gin.Context) error) error {
	return s.session(c).Transaction(func(tx *gorm.DB) error {
		defer c.Set(txKey, c.Value(txKey))
		c.Set(txKey, tx)
		return fn(c)
	})
}
