package images

import (
	"context"
	"fmt"

	"github.com/muster/muster/internal/config"
)

// Verdict says whether a target image's file is fit to upload.
type Verdict struct {
	config.TargetImage
	Err error
}

// String names the image's table, and what is wrong with it.
func (v Verdict) String() string { return fmt.Sprintf("%s: %v", v.Key, v.Err) }

// Verify checks the file of each image that an update would install. It leaves out
// images that have only a URL, since it contacts nothing.
func (s *Store) Verify(ctx context.Context, cfg *config.Config) (verdicts []Verdict) {
	for _, target := range cfg.TargetImages() {
		if target.Filename == "" {
			continue
		}
		file, _, err := s.Open(ctx, target.Image)
		if err == nil {
			err = file.Close()
		}
		verdicts = append(verdicts, Verdict{target, err})
	}
	return verdicts
}
