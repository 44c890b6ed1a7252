package servecmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/muster/muster/internal/bmc/images"
	"github.com/muster/muster/internal/config"
)

// imageCounts counts the images that an update would install.
type imageCounts struct {
	Verified int `json:"verified"`
	Bad      int `json:"bad"`
	Missing  int `json:"missing"`
	URLOnly  int `json:"url_only"`
}

func (n imageCounts) describe() string {
	if n == (imageCounts{}) {
		return ""
	}
	return fmt.Sprintf("Firmware images: %d verified, %d bad, %d missing, %d with only a URL, which is not fetched.\n",
		n.Verified, n.Bad, n.Missing, n.URLOnly)
}

type imageCheck struct {
	counts   imageCounts
	problems config.Problems
	// warnings leaves out the missing files, which Config.MissingFiles names.
	warnings []string
}

// checkImages verifies the images of the configuration that was read from path.
func checkImages(ctx context.Context, c *config.Config, path string) (check imageCheck) {
	for _, target := range c.TargetImages() {
		if target.Filename == "" && target.URL != "" {
			check.counts.URLOnly++
		}
	}
	verdicts := new(images.Store).Verify(ctx, c)
	// A configuration may be checked away from its server, where the images are not.
	_, noDirectory := os.Stat(c.Firmware.Directory)
	present := func(v images.Verdict) bool { return !missing(v) }
	imagesAreHere := noDirectory == nil || slices.ContainsFunc(verdicts, present)
	for _, v := range verdicts {
		switch {
		case v.Err == nil:
			check.counts.Verified++
			continue
		case missing(v):
			check.counts.Missing++
		default:
			check.counts.Bad++
		}
		switch {
		case c.Firmware.Autoupdate && imagesAreHere:
			check.problems = append(check.problems, config.Problem{Source: path, Key: v.Key, Cause: v.Err.Error()})
		case !missing(v):
			check.warnings = append(check.warnings, v.String())
		}
	}
	return check
}

func missing(v images.Verdict) bool { return errors.Is(v.Err, fs.ErrNotExist) }
