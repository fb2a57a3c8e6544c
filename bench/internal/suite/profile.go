package suite

import (
	"bytes"
	"context"
	"os"
	"runtime/pprof"

	"github.com/google/pprof/profile"
)

// profiled runs one of cachewright's turns. Its samples are labelled with the row, for pprof's -tagfocus.
func (st *stage) profiled(turn func()) {
	if st.CPUProfile == "" {
		turn()
		return
	}
	var data bytes.Buffer
	check(pprof.StartCPUProfile(&data))
	defer pprof.StopCPUProfile()
	pprof.Do(ctx, pprof.Labels("row", st.name), func(context.Context) { turn() })
	pprof.StopCPUProfile()
	st.profiles = append(st.profiles, must(profile.Parse(&data)))
}

func (s *suite) writeProfile() error {
	if len(s.profiles) == 0 {
		return nil
	}
	merged, err := profile.Merge(s.profiles)
	if err != nil {
		return err
	}
	var data bytes.Buffer
	if err := merged.Write(&data); err != nil {
		return err
	}
	return os.WriteFile(s.CPUProfile, data.Bytes(), 0o644)
}
