// Package bmccmd holds the commands that talk to BMCs directly, with no service: probe, qualify and discover.
package bmccmd

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/pkg/redfish"
)

func Commands() []*cobra.Command {
	return []*cobra.Command{newProbeCommand(), newQualifyCommand(), newDiscoverCommand()}
}

func newProbeCommand() *cobra.Command {
	var (
		bmc    connection
		record probeRecorder
	)
	cmd := &cobra.Command{
		Use:   "probe URL --username NAME",
		Short: "Read one BMC and print its report",
		Long: "Read one BMC and print its report, its health and its parts. It changes nothing, needs no\n" +
			"database, and sends one login. The password is read from MUSTER_BMC_PASSWORD. If the BMC\n" +
			"rejects the login and may take only sessions, it is sent once more, as a session.\n\n" +
			"With --record it also saves the BMC's tree for \"muster sim --replay\", even if it can make no\n" +
			"report. It may then send a second login, if the first gets no verdict.",
		Example: "  MUSTER_BMC_PASSWORD=… muster probe https://127.64.0.5:8443 --username root\n" +
			"  MUSTER_BMC_PASSWORD=… muster probe https://127.64.0.5:8443 --username root --record captures",
		Args: cobra.ExactArgs(1),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			switch changed := cmd.Flags().Changed; {
			case record.dir == "" && (changed("record") || changed("record-pause") || changed("record-limit")):
				return errors.New("give --record a folder")
			case record.Limit < 1 || record.Pause < 0:
				return errors.New("--record-limit must be 1 or more, and --record-pause 0 or more")
			}
			return bmc.complete(args[0])
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			conn := redfish.NewClient(bmc.config)
			defer conn.Close()
			if _, err := conn.Root(cmd.Context()); err != nil {
				return explainProbe(err)
			}
			if record.dir != "" {
				return record.run(cmd, conn, &bmc)
			}
			if err := bmc.logIn(cmd.Context(), conn); err != nil {
				return err
			}
			report, err := conn.Explore(cmd.Context())
			if err != nil {
				return explainProbe(err)
			}
			result, err := addParts(cmd.Context(), conn, report)
			if err != nil {
				return err
			}
			return kit.Show(cmd, result, result.describe)
		},
	}
	bmc.bindFlags(cmd)
	cmd.Flags().StringVar(&record.dir, "record", "", "also save the BMC's tree, without its secrets, in `DIR`")
	cmd.Flags().DurationVar(&record.Pause, "record-pause", 50*time.Millisecond,
		"how long the BMC rests between a recording's requests")
	cmd.Flags().IntVar(&record.Limit, "record-limit", 10000, "the most requests for a recording")
	return cmd
}
