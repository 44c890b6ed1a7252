package inspector

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// visit is one run of the stage for one machine.
type visit struct {
	*machine

	access *bmc.Access
	// hostID is set for a DPU.
	hostID uuid.NullUUID
	// login is set if the BMC is to be read.
	login *credentials.Candidate
	// interrupted says that Muster stopped the reading, which therefore tells nothing of the BMC.
	interrupted bool
	// switched says that the reading found other power than the one before.
	switched bool

	// A job prepares the rest, to keep that work out of the transaction.
	reading             *encodedReading
	hardware, placement *profile
	hardwareID          int64
	placementID         int64
}

// encodedReading is a row of inspections.
type encodedReading struct {
	inspection, lastSeen []byte
	serials              string
}

// maxReadingBytes is many times the reading of a large server. Readings are held by the batch, so it has to be bounded.
const maxReadingBytes = 512 << 10

// countLogin takes the login that is known to work, and counts it against the BMC's budget until its verdict is in.
// Trying others is the explorer's job.
func (v *visit) countLogin() error {
	proven, err := v.access.Proven()
	if err == nil && proven != nil {
		v.login, _, err = v.access.Next(v.now)
	}
	if err == nil && v.login == nil {
		v.readingFailed("no login is known to work")
	}
	return err
}

func (v *visit) run(ctx context.Context, job *worker.Job, dialer *bmc.Dialer) *visit {
	var in *inventory.Inspection
	began := time.Now()
	err := dialer.Talk(v.access, job, func(client *redfish.Client) error {
		err := client.Login(ctx, v.login.Login)
		if client.LoginState() == redfish.LoginAccepted {
			v.access.Accepted(*v.login)
		}
		v.access.SettleProven(*v.login, client.LoginState(), err, v.now.Add(time.Since(began)))
		if err == nil {
			in, err = client.Inspect(ctx, v.report)
		}
		return err
	})
	v.interrupted = err != nil && ctx.Err() != nil || errors.Is(err, worker.ErrClaimLost)
	if err == nil {
		err = v.encode(in)
	}
	if err != nil && !v.interrupted {
		v.readingFailed(text.Clean(err.Error(), 300))
	}
	v.prepare()
	return v
}

// encode takes a reading in, unless it is too large to store.
func (v *visit) encode(in *inventory.Inspection) error {
	stored := *in
	stored.Watch = inventory.HealthWatch{} // that has a column of its own
	body := store.JSON(stored)
	if len(body) > maxReadingBytes {
		return fmt.Errorf("its list of parts would take more than %d KiB", maxReadingBytes>>10)
	}
	v.switched = v.inspection != nil && v.inspection.Power != in.Power
	v.takeReading(in)
	if v.kind != inventory.KindDPU && in.Whole(inventory.PartLeakDetector) {
		v.effects.Alert(v.mac, reason.Leak, "") // the explorer raises it until there is a finding to take its place
	}
	v.reading = &encodedReading{inspection: body, serials: strings.Join(v.partSerials(), "\n")}
	if v.lastSeen != nil {
		v.reading.lastSeen = store.JSON(v.lastSeen)
	}
	return nil
}

// prepare does what comes before the verdict and needs no more rows.
func (v *visit) prepare() {
	v.setTimer()
	v.followHost()
	v.hardware, v.placement = v.hardwareProfile(), v.placementProfile()
	if v.hardware != nil {
		v.hardwareID = digest(v.hardware)
	}
	if v.placement != nil {
		v.placementID = digest(v.placement)
	}
}
