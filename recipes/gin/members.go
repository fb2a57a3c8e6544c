// Package members caches a gorm repository on MariaDB or MySQL whose methods take gin's own context.
//
//cache:on none
package members

import (
	"github.com/gin-gonic/gin"
	"gorm.io/gorm"
)

//go:generate go tool cachewright

// Member belongs to one club. The default collation ignores case and accents, in the club and in the email.
type Member struct {
	gorm.Model
	Club  string `gorm:"size:64;uniqueIndex:club_email"`
	Email string `gorm:"size:191;uniqueIndex:club_email"`
	Name  string
}

// Members stores the members of the request's club.
//
//cache:repository
//cache:schema gorm
//cache:get *
//cache:notfound gorm.ErrRecordNotFound
//cache:context tenant=club tx=inTransaction
type Members interface {
	ByID(c *gin.Context, id uint) (*Member, error)
	ByEmail(c *gin.Context, email string) (*Member, error)
	Create(c *gin.Context, member *Member) error
	Rename(c *gin.Context, id uint, name string) error

	//cache:tx
	Transaction(c *gin.Context, fn func(c *gin.Context) error) error
}

const clubHeader, txKey = "X-Club", "tx"

func club(c *gin.Context) string { return c.GetHeader(clubHeader) }

func inTransaction(c *gin.Context) bool { return c.Value(txKey) != nil }
