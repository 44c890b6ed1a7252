package explorer

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// encodedReport is a report as it is stored. The visit encodes it, to keep that work out of the transaction.
type encodedReport struct {
	kind                   inventory.Kind
	serial                 inventory.Serial
	oob                    inventory.MAC
	body, firmware, digest []byte
}

const (
	// maxReportBytes is several times the largest report of real hardware. Every stage holds reports
	// by the batch, so their size has to be bounded here.
	maxReportBytes = 64 << 10
	// skewStep rounds the clock's skew, so that a report does not count as changed each time two clocks are read.
	skewStep = 10
)

var errReportTooLarge = fmt.Errorf("its report would take more than %d KiB", maxReportBytes>>10)

// encode splits the firmware list from a report, since most stages do not read that list.
func encode(r *inventory.Report) (encodedReport, error) {
	out := encodedReport{kind: r.Kind, serial: r.Identity()}
	if r.DPU != nil {
		out.oob = r.DPU.OOBMAC
	}
	if r.ClockSkewSeconds != nil {
		*r.ClockSkewSeconds -= *r.ClockSkewSeconds % skewStep
	}
	firmware, firmwareErr := json.Marshal(r.Firmware)
	r.Firmware = nil
	body, bodyErr := json.Marshal(r)
	if len(body)+len(firmware) > maxReportBytes {
		return out, errReportTooLarge
	}
	sum := sha256.Sum256(slices.Concat(body, firmware))
	out.body, out.firmware, out.digest = body, firmware, sum[:16]
	return out, errors.Join(firmwareErr, bodyErr)
}

func (p *probe) reportChanged() bool { return !bytes.Equal(p.report.digest, p.endpoint.Digest) }

// reportToStore leaves out the documents of a report that has not changed, so that they are not written again.
func (p *probe) reportToStore() encodedReport {
	report := p.report
	if !p.reportChanged() {
		report.body, report.firmware = nil, nil
	}
	return report
}
