package suite

import (
	"bytes"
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
	turn()
	pprof.StopCPUProfile()
	taken := must(profile.Parse(&data))
	for _, sample := range taken.Sample {
		sample.Label = map[string][]string{"row": {st.name}}
	}
	st.profiles = append(st.profiles, taken)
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
