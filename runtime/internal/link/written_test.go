package link

import (
	"slices"
	"testing"
	"time"

	"github.com/cachewright/cachewright/internal/testenv"
)

func TestACallSaysThatItIsWrittenBeforeItIsAnswered(t *testing.T) {
	proxy := testenv.NewProxy(t, testenv.AnyRedis(t))
	l, err := New(proxy.Client(), time.Minute, func() {})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()

	unknown := echoScript.Call().Key("a").OnWritten(func() { t.Error("the server may lack the script") })
	if err := l.Run(Reserved, time.Minute, unknown); err != nil {
		t.Fatal(err)
	}
	proxy.Hang()
	known := echoScript.Call().Key("b").OnWritten(proxy.Heal)
	if err := l.Run(Reserved, 30*time.Second, known); err != nil || !slices.Equal(known.Reply, Reply{"b"}) {
		t.Errorf("got %q, %v", known.Reply, err)
	}
}
