package members

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gin-gonic/gin"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/cachewright/cachewright/internal/testenv"
	"github.com/cachewright/cachewright/internal/testenv/check"
	"github.com/cachewright/cachewright/runtime"
)

func openDatabase(t *testing.T) *gorm.DB {
	addr := testenv.MariaDB(t)
	open := func(name string) *gorm.DB {
		config := &gorm.Config{Logger: logger.Discard, TranslateError: true}
		db, err := gorm.Open(mysql.Open("root@tcp("+addr+")/"+name+"?parseTime=true"), config)
		check.OK(t, err)
		return db
	}
	check.OK(t, open("").Exec("CREATE DATABASE clubs").Error)
	db := open("clubs")
	check.OK(t, db.AutoMigrate(&Member{}))
	return db
}

func TestMembers(t *testing.T) {
	gin.SetMode(gin.TestMode)
	db := openDatabase(t)
	serve := func(cache *runtime.Cache) http.Handler {
		members, err := NewCachedMembers(NewStore(db), cache)
		check.OK(t, err)
		return NewAPI(members)
	}
	writerCache, readerCache := check.Fleet(t)
	writer, reader := serve(writerCache), serve(readerCache)

	expect := func(api http.Handler, club, method, target string, status int, body string) {
		t.Helper()
		request, response := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
		request.Header.Set(clubHeader, club)
		api.ServeHTTP(response, request)
		if response.Code != status || response.Body.String() != body {
			t.Errorf("%s %s in %s = %d %s, want %d %s",
				method, target, club, response.Code, response.Body, status, body)
		}
	}
	// get asks until the answer must come from the cache: a via read may first load the row that it points to.
	get := func(club, email string, status int, body string) {
		t.Helper()
		var hits uint64
		for range 3 {
			hits = check.Hits(readerCache)
			expect(reader, club, "GET", "/members/"+email, status, body)
		}
		if check.Hits(readerCache) == hits {
			t.Errorf("the cache did not answer a repeated read of %s in %s", email, club)
		}
	}

	get("chess", "A@example.com", http.StatusNotFound, "")
	expect(writer, "Chess", "POST", "/members?email=a@example.com", http.StatusNoContent, "")
	get("chess", "A@example.com", http.StatusOK, `{"club":"Chess","name":""}`)
	get("rowing", "A@example.com", http.StatusNotFound, "")

	expect(writer, "chess", "PUT", "/members/a@example.com?name=Captain", http.StatusNoContent, "")
	get("chess", "A@example.com", http.StatusOK, `{"club":"Chess","name":"Captain"}`)

	// The second email is taken, so the first is rolled back.
	expect(writer, "chess", "POST", "/members?email=b@example.com&email=A@example.com", http.StatusConflict, "")
	get("chess", "b@example.com", http.StatusNotFound, "")
	expect(writer, "chess", "POST", "/members?email=b@example.com&email=c@example.com", http.StatusNoContent, "")
	get("chess", "b@example.com", http.StatusOK, `{"club":"chess","name":""}`)
}
