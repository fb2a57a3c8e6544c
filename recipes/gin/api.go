package members

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"
	"gorm.io/gorm"
)

// NewAPI serves the members, and cannot tell whether they are cached.
func NewAPI(members Members) http.Handler {
	router := gin.New()
	router.GET("/members/:email", func(c *gin.Context) {
		member, err := members.ByEmail(c, c.Param("email"))
		respond(c, member, err)
	})
	// All of the emails join, or none does.
	router.POST("/members", func(c *gin.Context) {
		respond(c, nil, members.Transaction(c, func(c *gin.Context) error {
			for _, email := range c.QueryArray("email") {
				if err := members.Create(c, &Member{Email: email}); err != nil {
					return err
				}
			}
			return nil
		}))
	})
	router.PUT("/members/:email", func(c *gin.Context) {
		member, err := members.ByEmail(c, c.Param("email"))
		if err == nil {
			err = members.Rename(c, member.ID, c.Query("name"))
		}
		respond(c, nil, err)
	})
	return router
}

func respond(c *gin.Context, member *Member, err error) {
	switch {
	case errors.Is(err, gorm.ErrRecordNotFound):
		c.Status(http.StatusNotFound)
	case errors.Is(err, gorm.ErrDuplicatedKey):
		c.Status(http.StatusConflict)
	case err != nil:
		_ = c.AbortWithError(http.StatusInternalServerError, err)
	case member == nil:
		c.Status(http.StatusNoContent)
	default:
		c.JSON(http.StatusOK, gin.H{"club": member.Club, "name": member.Name})
	}
}
