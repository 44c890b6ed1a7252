package explorer

import (
	"crypto/sha256"
	"fmt"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// encodedReport is a report as it is stored. Jobs encode it, to keep that out of the transaction.
type encodedReport struct {
	kind                     inventory.Kind
	serial                   inventory.Serial
	oob                      inventory.MAC
	report, firmware, digest []byte
}

// maxReportBytes is several times the largest report of real hardware. Every stage holds reports
// by the batch, so their size has to be bounded here.
const maxReportBytes = 64 << 10

var errReportTooLarge = fmt.Errorf("its report would take more than %d KiB", maxReportBytes>>10)

func (r *encodedReport) checkSize() error {
	if len(r.report)+len(r.firmware) > maxReportBytes {
		return errReportTooLarge
	}
	return nil
}

// skewStep keeps a report from counting as changed each time two clocks are read.
const skewStep = 10

func encode(r *inventory.Report) *encodedReport {
	out := &encodedReport{kind: r.Kind, serial: r.Identity(), firmware: store.JSON(r.Firmware)}
	if r.DPU != nil {
		out.oob = r.DPU.OOBMAC
	}
	if r.Firmware = nil; r.ClockSkewSeconds != nil {
		*r.ClockSkewSeconds -= *r.ClockSkewSeconds % skewStep
	}
	out.report = store.JSON(r)
	sum := sha256.New()
	sum.Write(out.report)
	sum.Write(out.firmware)
	out.digest = sum.Sum(nil)[:16]
	return out
}
