package servecmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/config"
)

func newConfigCommand() *cobra.Command {
	return kit.Group("config", "Write or check a configuration file", newConfigInitCommand(), newConfigCheckCommand())
}

func newConfigInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [FILE]",
		Short:   "Write a commented starting file",
		Long:    "Write a commented starting file to standard output, or to FILE if there is none yet.",
		Example: "  muster config init muster.toml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == "-" {
				return kit.ShowVerbatim(cmd, map[string]string{"config": config.Starter()}, config.Starter())
			}
			if err := createConfigFile(args[0]); err != nil {
				return err
			}
			return kit.ShowVerbatim(cmd, map[string]string{"file": args[0]}, "Wrote "+args[0]+".\n")
		},
	}
}

func createConfigFile(path string) error {
	// Private, because a database URL or the site password may be added to it.
	f, err := os.OpenFile(filepath.Clean(path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already: remove it, or name another file", path)
	}
	if err != nil {
		return err
	}
	_, err = f.WriteString(config.Starter())
	return errors.Join(err, f.Close())
}

type configCheck struct {
	File     string          `json:"file"`
	Valid    bool            `json:"valid"`
	Problems config.Problems `json:"problems,omitempty"`
	Warnings []string        `json:"warnings"`
	Images   imageCounts     `json:"images,omitzero"`
	*config.Sizing
	Hosts                int64    `json:"hosts,omitempty"`
	Fits                 *bool    `json:"fits,omitempty"`
	CreationFloorSeconds *float64 `json:"creation_floor_seconds,omitempty"`
}

func newConfigCheckCommand() *cobra.Command {
	var hosts uint32
	var dpus uint8
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Validate a configuration and size its segments and pools",
		Long: "Validate a configuration, with the MUSTER_* variables that override it, and show how many\n" +
			"hosts each segment and pool holds. Nothing is started or contacted.\n\n" +
			"Each firmware file that an update would install is checked against its checksum. A bad one is\n" +
			"an error with firmware_global.autoupdate on, and a warning with it off. On a machine that has\n" +
			"neither the firmware_directory nor any of the files, their absence is a warning.",
		Example: "  muster config check muster.toml\n  muster config check muster.toml --hosts 4500 --dpus 2",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return checkConfigFile(cmd, args[0], int64(hosts), int(dpus))
		},
	}
	cmd.Flags().Uint32Var(&hosts, "hosts", 0, "fail unless `N` hosts fit")
	cmd.Flags().Uint8Var(&dpus, "dpus", 2, "size for `N` DPUs in each host")
	return cmd
}

func checkConfigFile(cmd *cobra.Command, path string, hosts int64, dpus int) error {
	result := configCheck{File: path, Warnings: []string{}, Hosts: hosts}
	c, err := config.Load(path)
	if errors.As(err, &result.Problems) {
		return errors.Join(err, kit.ShowVerbatim(cmd, result, ""))
	}
	if err != nil {
		return err
	}
	images := checkImages(cmd.Context(), c, path)
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	result.Images, result.Problems = images.counts, images.problems
	result.Warnings = append(result.Warnings, slices.Concat(c.Warnings(), c.MissingFiles(), images.warnings)...)
	// A missing image that is a problem need not be a warning too.
	result.Warnings = slices.DeleteFunc(result.Warnings, func(w string) bool {
		return slices.ContainsFunc(result.Problems, func(p config.Problem) bool { return strings.HasPrefix(w, p.Key) })
	})
	for _, w := range result.Warnings {
		cmd.PrintErrln("warning:", w)
	}
	if len(result.Problems) > 0 {
		return errors.Join(result.Problems, kit.ShowVerbatim(cmd, result, ""))
	}
	sizing := c.Sizing(dpus)
	result.Valid, result.Sizing = true, &sizing
	text := path + " is valid.\n" + images.counts.describe() + configSizingText(sizing)

	var short error
	if hosts > 0 {
		result.Fits = new(sizing.Fits(hosts))
		if *result.Fits {
			text += fmt.Sprintf("%d hosts fit.\n", hosts)
		} else {
			short = fmt.Errorf("%d hosts do not fit: they need %d from %s, where there are %d",
				hosts, hosts*sizing.Limit.PerHost, sizing.Limit.Name, sizing.Limit.Size)
		}
	} else if sizing.Limit != nil {
		hosts = *sizing.Limit.Hosts
	}
	if s := c.SiteExplorer; s.MachinesCreatedPerRun > 0 && hosts > 0 {
		result.CreationFloorSeconds = new(s.CreationFloor(hosts).Seconds())
		text += fmt.Sprintf("At machines_created_per_run = %d per %s, creating %d hosts takes at least %s.\n",
			s.MachinesCreatedPerRun, s.RunInterval, hosts, s.CreationFloor(hosts))
	}
	return errors.Join(short, kit.ShowVerbatim(cmd, result, text))
}

func configSizingText(s config.Sizing) string {
	if len(s.Capacities) == 0 {
		return "It has no segment or pool that could run out.\n"
	}
	var text strings.Builder
	_ = kit.PrintTo(&text, func(p *kit.Printer) { // It writes to memory, which cannot fail.
		p.Line("")
		p.Header("NAME,TYPE,SIZE,PER HOST,HOSTS")
		for _, c := range s.Capacities {
			hosts := "-"
			if c.Hosts != nil {
				hosts = strconv.FormatInt(*c.Hosts, 10)
			}
			p.Row(c.Name, c.Type, c.Size, c.PerHost, hosts)
		}
	})
	if s.Limit != nil {
		fmt.Fprintf(&text, "\nRoom for %d hosts with --dpus %d. First to run out: %s.\n",
			*s.Limit.Hosts, s.DPUs, s.Limit.Name)
	}
	return text.String()
}
