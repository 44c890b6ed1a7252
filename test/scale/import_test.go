//go:build !race

package scale

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/xuri/excelize/v2"

	"github.com/muster/muster/test/harness"
)

var (
	importHosts  = flag.Int("import-hosts", 50_000, "the hosts in each file of BenchmarkImport")
	importBinary = flag.String("import-binary", "", "the binary that BenchmarkImport runs, if not this source's")
)

// BenchmarkImport times `muster expected import` against a new `muster serve`, whose embedded PostgreSQL commits
// to disk. Each host has a login, a name, a rack and slot, and two DPUs with their serials and their BMCs' MACs.
func BenchmarkImport(b *testing.B) {
	for _, format := range []struct {
		name  string
		write func(testing.TB, [][]string) []byte
	}{{"csv", asCSV}, {"json", asJSON}, {"xlsx", asXLSX}} {
		b.Run(format.name, func(b *testing.B) {
			file := format.write(b, delivery(*importHosts))
			var worst importCost
			for b.Loop() {
				c := importOnce(b, "site."+format.name, file)
				worst = importCost{max(worst.service, c.service), max(worst.command, c.command), max(worst.cpu, c.cpu)}
			}
			b.ReportMetric(worst.cpu, "cpu-s")
			b.ReportMetric(float64(len(file))/(1<<20), "file-MiB")
			b.ReportMetric(float64(worst.service)/(1<<20), "service-MiB")
			b.ReportMetric(float64(worst.command)/(1<<20), "command-MiB")
		})
	}
}

type importCost struct {
	// service and command are peak memory, in bytes.
	service, command uint64
	// cpu is the seconds that the command, the service and PostgreSQL took together while the command ran.
	cpu float64
}

// importOnce times only the command. The service's peak memory is from its start until it has published the events.
func importOnce(b *testing.B, name string, file []byte) (cost importCost) {
	b.StopTimer()
	defer b.StartTimer()
	sh := harness.NewShell(b)
	sh.Binary = *importBinary
	sh.Configure(harness.FreePort(b), harness.FreePort(b))
	api := fmt.Sprint("127.0.0.1:", harness.FreePort(b))
	sh.Set("MUSTER_SERVER", api)
	sh.Set("MUSTER_API_LISTEN", api)
	sh.Write(name, string(file))
	serve := sh.Serve()
	defer serve.Stop(syscall.SIGTERM)

	before := familyCPU(serve.Cmd.Process.Pid)
	b.StartTimer()
	command := sh.Start("expected import " + name)
	// An exit status's figure would include this process's memory.
	for running := true; running; {
		cost.command = max(cost.command, peakMemory(command))
		select {
		case <-command.Ended:
			running = false
		case <-time.After(5 * time.Millisecond):
		}
	}
	b.StopTimer()
	command.Exit(0).Prints(fmt.Sprintf("Added %d,", *importHosts))
	state := command.Cmd.ProcessState
	cost.cpu = familyCPU(serve.Cmd.Process.Pid) - before + (state.UserTime() + state.SystemTime()).Seconds()

	published := fmt.Sprintf("\nmuster_events_published_total %g\n", float64(*importHosts))
	serve.Await("the events are published", func() bool { return strings.Contains(scrape(b, api), published) })
	cost.service = peakMemory(serve)
	return cost
}

// familyCPU returns the CPU seconds of a process and of its descendants that still run.
func familyCPU(pid int) (seconds float64) {
	all, _ := procfs.AllProcs() // There are none outside Linux.
	for _, p := range all {
		switch stat, _ := p.Stat(); pid {
		case stat.PID:
			seconds += stat.CPUTime()
		case stat.PPID:
			seconds += familyCPU(p.PID)
		}
	}
	return seconds
}

// peakMemory is 0 once the program has ended, and outside Linux.
func peakMemory(c *harness.Command) uint64 {
	p, err := procfs.NewProc(c.Cmd.Process.Pid)
	if err != nil {
		return 0
	}
	status, _ := p.NewStatus()
	return status.VmHWM
}

func scrape(t testing.TB, api string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+api+"/metrics", nil)
	harness.Must(t, err)
	response, err := http.DefaultClient.Do(request)
	harness.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	return string(body)
}

// delivery returns a table with its headings. As in a real one, MACs and serials are in no order.
func delivery(hosts int) [][]string {
	const perRack = 18
	rows := [][]string{{
		"BMC MAC", "Serial", "BMC username", "BMC password", "Name", "Rack", "Slot",
		"DPU 1 serial", "DPU 1 BMC MAC", "DPU 2 serial", "DPU 2 BMC MAC",
	}}
	for i := range hosts {
		n := uint32(i+1) * 2654435761 // an odd factor gives each host a number of its own
		mac := func(port int) string {
			return fmt.Sprintf("02:%02x:%02x:%02x:%02x:%02x", port, byte(n>>24), byte(n>>16), byte(n>>8), byte(n))
		}
		rack, slot := fmt.Sprintf("R%04d", i/perRack), fmt.Sprint(i%perRack+1)
		rows = append(rows, []string{
			mac(0), fmt.Sprintf("SN%08X", n), "admin", fmt.Sprintf("Pw-%08x-k", n), rack + "-node" + slot, rack, slot,
			fmt.Sprintf("MT1X%08X", n), mac(1), fmt.Sprintf("MT2X%08X", n), mac(2),
		})
	}
	return rows
}

func asCSV(t testing.TB, rows [][]string) []byte {
	var file bytes.Buffer
	harness.Must(t, csv.NewWriter(&file).WriteAll(rows))
	return file.Bytes()
}

func asJSON(t testing.TB, rows [][]string) []byte {
	type object = map[string]any
	var entries []object
	for _, r := range rows[1:] {
		entries = append(entries, object{
			"bmc_mac_address": r[0], "chassis_serial_number": r[1], "bmc_username": r[2], "bmc_password": r[3],
			"metadata": object{"name": r[4]}, "rack_id": r[5], "slot": r[6],
			"fallback_dpu_serial_numbers": []string{r[7], r[9]},
			"interfaces":                  []object{{"mac_address": r[8], "role": "dpu_bmc"}, {"mac_address": r[10], "role": "dpu_bmc"}},
		})
	}
	file, err := json.MarshalIndent(object{"expected_machines": entries}, "", "  ")
	harness.Must(t, err)
	return file
}

// asXLSX writes shared strings, as Excel does.
func asXLSX(t testing.TB, rows [][]string) []byte {
	book := excelize.NewFile()
	defer book.Close()
	for i := range rows {
		harness.Must(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &rows[i]))
	}
	file, err := book.WriteToBuffer()
	harness.Must(t, err)
	return file.Bytes()
}
