package redfish_test

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// rehearsal is a capture with a client that sends it no write.
type rehearsal struct {
	*bmc

	c        *redfish.Client
	r        *inventory.Report
	requests []redfish.Request
}

func rehearse(t *testing.T, name string) *rehearsal {
	h := &rehearsal{bmc: serveCapture(t, name)}
	h.r = h.explore()
	h.c = h.loggedIn(func(config *redfish.Config) {
		config.DryRun = func(req redfish.Request) { h.requests = append(h.requests, req) }
	})
	t.Cleanup(func() { equal(t, "writes that reached the BMC", h.sent(), nil) })
	return h
}

// fieldsOf returns a request's JSON body, or the fields of its form, each as "name=value".
func fieldsOf(t testing.TB, contentType, body string) (fields []string) {
	_, parameters, _ := mime.ParseMediaType(contentType)
	if parameters["boundary"] == "" {
		return []string{body}
	}
	form := multipart.NewReader(strings.NewReader(body), parameters["boundary"])
	for {
		field, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			return fields
		}
		must(t, err)
		value, err := io.ReadAll(field)
		must(t, err)
		fields = append(fields, field.FormName()+"="+string(value))
	}
}

// lines returns the requests so far in short, and forgets them.
func (h *rehearsal) lines() string {
	var lines []string
	for _, req := range h.requests {
		lines = append(lines, req.Method+" "+req.Path+" "+strings.Join(fieldsOf(h.t, req.ContentType, req.Body), " "))
	}
	h.requests = nil
	short := strings.NewReplacer(v1+"/UpdateService", "~", v1, "", "@Redfish.OperationApplyTime", "When",
		"(the 9 bytes of x.bin)", "…", `\"`, "", `"`, "", `\u003c`, "<", `\u003e`, ">")
	return short.Replace(strings.Join(lines, "; "))
}

// walk visits every object in a JSON value.
func walk(value any, visit func(object)) {
	switch value := value.(type) {
	case object:
		visit(value)
		for _, inner := range value {
			walk(inner, visit)
		}
	case []any:
		for _, inner := range value {
			walk(inner, visit)
		}
	}
}

// offerAt returns the object that advertises a path as an action's target, as a push URI or as settings.
func (h *rehearsal) offerAt(path string) (offer object) {
	for _, body := range h.tree {
		if !strings.Contains(string(body), path) {
			continue
		}
		walk(decode(h.t, body), func(o object) {
			for _, uri := range []any{o["target"], o["HttpPushUri"], o["MultipartHttpPushUri"], dig(o, "SettingsObject", "@odata.id")} {
				if strings.TrimRight(fmt.Sprint(uri), "/") == path {
					offer = o
				}
			}
		})
	}
	return offer
}

// allowedFor returns the values that an offer lists for a parameter.
func (h *rehearsal) allowedFor(offer object, name string) any {
	allowed := offer[name+"@Redfish.AllowableValues"]
	parameters, _ := h.resource(fmt.Sprint(offer["@Redfish.ActionInfo"]))["Parameters"].([]any)
	for _, parameter := range parameters {
		if allowed == nil && dig(parameter, "Name") == name {
			allowed = dig(parameter, "AllowableValues")
		}
	}
	if name == "@Redfish.OperationApplyTime" {
		for key, support := range offer {
			if strings.HasSuffix(key, "@Redfish.OperationApplyTimeSupport") {
				allowed = dig(support, "SupportedValues")
			}
		}
	}
	return allowed
}

// inEffect returns the resource whose changes are staged at a path.
func (h *rehearsal) inEffect(path string) object {
	for live, body := range h.tree {
		if !strings.Contains(string(body), "SettingsObject") {
			continue
		}
		settings := dig(h.resource(live), "@Redfish.Settings", "SettingsObject", "@odata.id")
		if strings.TrimRight(fmt.Sprint(settings), "/") == path {
			return h.resource(live)
		}
	}
	return h.resource(strings.TrimSuffix(path, "/SD"))
}

// unknownIn returns the properties of a PATCH that no reading of the resource has, and the values that one forbids.
func unknownIn(change object, readings ...any) (faults []string) {
	for name, value := range change {
		var shown []any
		for _, reading := range readings {
			o, _ := reading.(object)
			if current, ok := o[name]; ok {
				shown = append(shown, current)
			}
			if allowed, ok := o[name+"@Redfish.AllowableValues"].([]any); ok && !slices.Contains(allowed, value) {
				faults = append(faults, fmt.Sprint(name, "=", value))
			}
		}
		if inner, nested := value.(object); nested {
			faults = append(faults, unknownIn(inner, shown...)...)
		} else if len(shown) == 0 && name != "Password" { // a BMC need not show what can only be written
			faults = append(faults, name)
		}
	}
	return faults
}

// unadvertised returns the URIs, properties and values in the requests so far that the capture does not offer.
func (h *rehearsal) unadvertised() (faults []string) {
	for _, req := range h.requests {
		path := strings.TrimRight(req.Path, "/")
		offer := h.offerAt(path)
		resource := h.resource(path)
		if offer == nil && (resource == nil || req.Method == http.MethodPost && resource["Members"] == nil) {
			faults = append(faults, strings.TrimPrefix(path, v1))
		}
		body := strings.TrimPrefix(fieldsOf(h.t, req.ContentType, req.Body)[0], "UpdateParameters=")
		if !strings.HasPrefix(body, "{") {
			continue
		}
		if req.Method == http.MethodPatch {
			faults = append(faults, unknownIn(decode(h.t, []byte(body)), resource, h.inEffect(path))...)
		}
		for name, value := range decode(h.t, []byte(body)) {
			values, isList := value.([]any)
			if !isList {
				values = []any{value}
			}
			allowed := h.allowedFor(offer, name)
			for _, value := range values {
				missing := name == "Targets" && h.resource("/"+strings.TrimPrefix(value.(string), "/")) == nil
				if missing || allowed != nil && !strings.Contains(string(encode(h.t, allowed)), string(encode(h.t, value))) {
					faults = append(faults, strings.TrimPrefix(fmt.Sprint(value), v1))
				}
			}
		}
	}
	return faults
}

// pushed is an image that fails if it is read.
func pushed(component string, parts ...string) redfish.Image {
	return redfish.Image{Component: component, Parts: parts, Name: "x.bin", File: iotest.ErrReader(io.ErrClosedPipe), Size: 9}
}

func fetched(name, component string, parts ...string) redfish.Image {
	return redfish.Image{Component: component, Parts: parts, URL: "http://127.0.0.9/" + name}
}

// flashCase has either the requests that flash an image, or words from the reason why there are none.
type flashCase struct {
	image        redfish.Image
	want, refuse string
	// unlisted is what the vendor's own tools send, though the capture does not offer it.
	unlisted []string
}

var flashCases = map[string][]flashCase{
	"dell-r750-bf2": {
		{image: pushed("bmc"), want: "POST ~/MultipartUpload UpdateParameters={When:Immediate,Oem:{},Targets:[]} UpdateFile=…"},
		{image: pushed("uefi"), want: "POST ~/MultipartUpload UpdateParameters={When:OnReset,Oem:{},Targets:[]} UpdateFile=…"},
		{image: fetched("x", "nic"), want: "POST ~/Actions/UpdateService.SimpleUpdate {When:OnReset,ImageURI:http://127.0.0.9/x,TransferProtocol:HTTP}"},
	},
	"dell-r630-idrac8": {
		{image: pushed("uefi"), want: "POST ~/FirmwareInventory file=…; POST ~/Actions/Oem/DellUpdateService.Install " +
			"{InstallUpon:NextReboot,SoftwareIdentityURIs:[~/FirmwareInventory/Available-(as the upload's reply names it)]}"},
		{image: fetched("x", "bmc"), want: "POST ~/Actions/UpdateService.SimpleUpdate {ImageURI:http://127.0.0.9/x,TransferProtocol:HTTP}"},
	},
	"lenovo-sr670v2": {
		{image: pushed("uefi", "UEFI"), want: "POST /mfwupdate UpdateParameters={When:Immediate,Targets:[]} UpdateFile=…"},
		{image: fetched("x", "uefi", "UEFI"), refuse: "only over TFTP or SFTP"},
	},
	"hpe-dl385-gen10plus": {
		{image: pushed("bmc", "1"), want: "POST /cgi-bin/uploadFile sessionKey=*** " +
			"parameters={ETag:muster,Section:0,UpdateRepository:false,UpdateTarget:true} file=…"},
		{image: fetched("x", "uefi", "2"), want: "POST ~/Actions/UpdateService.SimpleUpdate {ImageURI:http://127.0.0.9/x}"},
	},
	"hpe-cray-ex425": {
		{image: fetched("x", "uefi", "Node0.BIOS", "Node1.BIOS"), want: "POST ~/Actions/SimpleUpdate " +
			"{ImageURI:http://127.0.0.9/x,Targets:[~/FirmwareInventory/Node0.BIOS],TransferProtocol:HTTP}"},
		{image: fetched("x", "fpga", "FPGA0"), refuse: "does not list FPGA0"},
		{image: pushed("bmc", "BMC"), refuse: "fetch over HTTP or HTTPS"},
	},
	"supermicro-sys821ge": {
		{image: pushed("bmc", "BMC"), want: "POST ~/upload UpdateParameters={When:Immediate,Oem:{Supermicro:{BMC:" +
			"{BackupBMC:true,PreserveCfg:true,PreserveSdr:true,PreserveSsl:true}}},Targets:[/Managers/1]} UpdateFile=…"},
		{image: pushed("uefi", "BIOS"), want: "POST ~/upload UpdateParameters={When:Immediate,Oem:{Supermicro:{BIOS:" +
			"{BackupBIOS:false,PreserveME:true,PreserveNVRAM:true,PreserveSMBIOS:true}}},Targets:[/Systems/1/Bios]} UpdateFile=…"},
		{image: pushed("cpldmb", "CPLD_Motherboard", "CPLD_Motherboard_2"), want: "POST ~/upload " +
			"UpdateParameters={When:Immediate,Targets:[~/FirmwareInventory/CPLD_Motherboard]} UpdateFile=…"},
		{image: pushed("nic"), refuse: "must be told which part"},
		{image: fetched("x", "bmc", "BMC"), refuse: "keep its settings"},
	},
	"supermicro-x10": {{image: pushed("bmc"), refuse: "no update service"}},
	"gigabyte-h262": {
		{image: fetched("x", "uefi", "BIOS"), want: "POST ~/Actions/SimpleUpdate {ImageURI:http://127.0.0.9/x,TransferProtocol:HTTP,UpdateComponent:BIOS}"},
		{image: fetched("x", "cpldmb", "MB_CPLD1"), want: "POST ~/Actions/SimpleUpdate {ImageURI:http://127.0.0.9/x,TransferProtocol:HTTP,UpdateComponent:MB_CPLD}"},
		{image: fetched("x", "nic", "NIC1"), refuse: "none of those that the BMC can flash"},
		{image: pushed("bmc", "BMC"), refuse: "fetch over HTTP or FTP"},
	},
	"nvidia-dgx-h100": {
		{image: pushed("bmc", "HostBMC_0"), want: "POST ~/upload UpdateParameters={Targets:[~/FirmwareInventory/HostBMC_0]} UpdateFile=…"},
		{image: pushed("psu", "PSU_2", "PSU_3"), want: "POST ~/upload UpdateParameters={Targets:[~/FirmwareInventory/PSU_2]} UpdateFile=…"},
		{
			image:    pushed("gpu", "HGX_FW_GPU_SXM_1", "HGX_FW_GPU_SXM_2"),
			want:     "POST ~/upload UpdateParameters={Targets:[~/FirmwareInventory/HGX_0]} UpdateFile=…",
			unlisted: []string{"/UpdateService/FirmwareInventory/HGX_0"},
		},
		{image: fetched("x", "bmc", "HostBMC_0"), refuse: "must be pushed"},
	},
	"nvidia-gb200": {
		{image: pushed("bmc", "FW_BMC_0"), want: "POST ~/update-multipart UpdateParameters={ForceUpdate:true,Targets:[]} UpdateFile=…"},
		{image: pushed("uefi", "UEFI"), want: "POST ~/update-multipart UpdateParameters={ForceUpdate:true,Targets:[/Chassis/HGX_Chassis_0]} UpdateFile=…"},
		{image: pushed("gpu", "HGX_FW_GPU_0", "HGX_FW_GPU_1"), want: "POST ~/update-multipart UpdateParameters={ForceUpdate:true,Targets:[/Chassis/HGX_Chassis_0]} UpdateFile=…"},
		{image: pushed("cpld", "FW_CPLD_0", "FW_CPLD_1"), want: "POST ~/update-multipart " +
			"UpdateParameters={ForceUpdate:true,Targets:[~/FirmwareInventory/FW_CPLD_0,~/FirmwareInventory/FW_CPLD_1]} UpdateFile=…"},
		{image: pushed("bmc", "FW_BMC_0", "HGX_FW_BMC_0"), refuse: "make it two components"},
		{image: fetched("x", "bmc", "FW_BMC_0"), refuse: "fetches no images"},
	},
	"nvidia-gh200":         {{image: pushed("bmc", "FW_BMC_0"), want: "POST ~/update-multipart UpdateParameters={} UpdateFile=…"}},
	"nvidia-nvlink-switch": {{image: pushed("bmc", "MGX_FW_BMC_0"), want: "POST ~/update-multipart UpdateParameters={} UpdateFile=…"}},
	"bluefield3-dpu": {
		{image: pushed("cec", "Bluefield_FW_ERoT"), want: "POST ~/update-multipart UpdateParameters={} UpdateFile=…"},
		{image: fetched("x.fwpkg", "bmc", "BMC_Firmware"), refuse: "must be pushed"},
		{image: fetched("os.bfb", "uefi", "DPU_UEFI"), refuse: "only over SCP"},
	},
	"liteon-power-shelf": {{image: pushed("bmc"), want: "POST ~ …"}},
	"dmtf-rackmount1": {
		{image: pushed("bmc", "BMC"), want: "POST /FWUpdate …"},
		{image: fetched("x", "bmc", "BMC"), want: "POST ~/Actions/UpdateService.SimpleUpdate {ImageURI:http://127.0.0.9/x,TransferProtocol:HTTP}"},
	},
}

func TestEachDriverFlashesAsItsCaptureAllows(t *testing.T) {
	for name, cases := range flashCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := rehearse(t, name)
			for _, want := range cases {
				_, err := h.c.Flash(t.Context(), h.r, want.image)
				if want.refuse == "" {
					must(t, err)
				} else if !refused(t, err) || !strings.Contains(err.Error(), want.refuse) {
					t.Errorf("%s: got %v, want a refusal with %q", want.image.Component, err, want.refuse)
				}
				equal(t, want.image.Component+" beyond the capture", h.unadvertised(), want.unlisted)
				equal(t, want.image.Component, h.lines(), want.want)
			}
		})
	}
}

func TestEachDriverChangesAsItsCaptureAllows(t *testing.T) {
	for name, want := range map[string]struct {
		driver, acCycle string
		fetches         bool
		// unlisted is what the vendor's own tools send, though the capture does not offer it.
		unlisted []string
	}{
		"dell-r750-bf2":    {driver: "dell", fetches: true},
		"dell-r630-idrac8": {driver: "dell", fetches: true},
		"lenovo-sr670v2":   {driver: "lenovo", acCycle: "POST /Systems/1/Actions/Oem/LenovoComputerSystem.SystemReset {ResetType:ACPowerCycle}"},
		"hpe-dl385-gen10plus": {
			driver: "hpe", fetches: true, acCycle: "POST /Systems/1/Actions/Oem/Hpe/HpeComputerSystemExt.SystemReset {ResetType:AuxCycle}",
		},
		"hpe-cray-ex425": {driver: "cray", fetches: true},
		"supermicro-sys821ge": {
			driver: "supermicro", acCycle: "POST /Systems/1/Actions/Oem/OemSystemExtensions.Reset {ResetType:ACCycle}",
			unlisted: []string{"/Systems/1/Actions/Oem/OemSystemExtensions.Reset"},
		},
		"supermicro-x10":       {driver: "supermicro"},
		"gigabyte-h262":        {driver: "ami", fetches: true},
		"nvidia-dgx-h100":      {driver: "ami"},
		"nvidia-gb200":         {driver: "nvidia", acCycle: "POST /Chassis/BMC_0/Actions/Oem/NvidiaChassis.AuxPowerReset {ResetType:AuxPowerCycle}"},
		"nvidia-gh200":         {driver: "nvidia", acCycle: "POST /Chassis/BMC_0/Actions/Oem/NvidiaChassis.AuxPowerReset {ResetType:AuxPowerCycle}"},
		"nvidia-nvlink-switch": {driver: "nvidia"},
		"bluefield3-dpu":       {driver: "nvidia"},
		"liteon-power-shelf":   {driver: "liteon"},
		"dmtf-rackmount1":      {driver: "standard", fetches: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, h := t.Context(), rehearse(t, name)
			c, r := h.c, h.r
			equal(t, "driver", redfish.DriverOf(r), want.driver)
			fetches, _ := c.Fetches(ctx, r, "http://127.0.0.9/x")
			equal(t, "fetches", fetches, want.fetches)

			status, _ := c.PowerStatus(ctx, r) // a shelf has no system
			for _, action := range []redfish.PowerAction{
				redfish.PowerOn, redfish.PowerOff, redfish.PowerRestart,
				redfish.PowerShutdown, redfish.PowerGracefulRestart, redfish.PowerACCycle,
			} {
				before := len(h.requests)
				err := c.SetPower(ctx, r, action)
				offered := slices.Contains(status.Offers, action)
				equal(t, string(action)+" works as offered", []bool{err == nil, len(h.requests) > before}, []bool{offered, offered})
			}
			must(t, c.ResetBMC(ctx, r))
			equal(t, "beyond the capture", h.unadvertised(), want.unlisted)

			h.requests = nil
			_ = c.SetPower(ctx, r, redfish.PowerACCycle)
			equal(t, "AC cycle", h.lines(), want.acCycle)
		})
	}
}

func TestCapturesShowPOSTAndTheLastReset(t *testing.T) {
	for name, want := range map[string]struct {
		PastPOST  bool
		LastReset string
	}{
		"dell-r750-bf2":       {false, "2024-06-11T00:14:47-05:00"},
		"lenovo-sr670v2":      {true, "12"},
		"hpe-dl385-gen10plus": {true, "2024-07-03T17:20:09Z"},
		"bluefield3-dpu":      {true, ""},
	} {
		h := rehearse(t, name)
		status, err := h.c.PowerStatus(t.Context(), h.r)
		must(t, err)
		equal(t, name, []any{status.InPOST, status.PastPOST, status.LastReset}, []any{false, want.PastPOST, want.LastReset})
	}
}
