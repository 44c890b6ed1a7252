package redfish

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// Dell's BMC is the iDRAC.
func init() {
	register(Vendor{
		ID:            "dell",
		Spellings:     []string{"Dell"},
		ListsUpdates:  true,
		Metal3Driver:  "idrac",
		jobState:      dellJobState,
		taskPurposeAt: []keyPath{{"Oem", "Dell", "JobType"}},
		takesBasic:    true,
		busyIDs:       []string{"SYS518", "SYS011"},
		acCycle:       dellACCycle,
		lockedDown:    dellLockedDown,
		taskRecords:   dellTaskRecords,
		firmware: firmwareDriver{
			scope: dellScope, form: dellForm, pushPlain: dellUploadAndInstall, preparePull: dellPreparePull,
		},
		settings: settingsDriver{
			jobs:      dellJobs{},
			bootSteps: dellBootSteps,
			bootAdvice: "give the port a PXE or HTTP device in the BIOS, " +
				"with attributes such as PxeDev1EnDis, PxeDev1Interface and PxeDev1Protocol",
			readNTP:   dellNTP,
			writeTime: dellTime,
			demand:    &dellDemand,
		},
	})
}

// dellDemand is that of an iDRAC with its default password, which shows nothing and takes a new one as an attribute.
var dellDemand = vendorDemand{
	message: "SWC1908",
	user:    "root",
	target:  rootPath + "Managers/iDRAC.Embedded.1/Oem/Dell/DellAttributes/iDRAC.Embedded.1",
	body: func(password inventory.Password) properties {
		return properties{"Attributes": properties{"Users.2.Password": string(password)}}
	},
}

// dellLinks returns a resource's links to Dell's own resources.
func dellLinks(r *reply) node { return r.body().get("Links", "Oem", "Dell") }

func dellScope(_ *inventory.Report, image Image) FlashScope {
	return FlashScope{Parts: image.Parts, AwaitsBoot: !image.isForBMC()}
}

// dellApplyTime has every image but the iDRAC's own wait for the host's next boot.
// With Immediate the iDRAC would restart the host by itself.
func dellApplyTime(image Image) string {
	if image.isForBMC() {
		return "Immediate"
	}
	return "OnReset"
}

// dellForm names no target, since a Dell Update Package finds every device that it fits.
func dellForm(u *update) ([]formField, error) {
	parameters := properties{"Targets": []link{}, applyTime: dellApplyTime(u.Image), "Oem": properties{}}
	return updateParameters(parameters), nil
}

func dellPreparePull(_ context.Context, u *update, offer pullOffer, body properties) error {
	if offer.entry.get(applyTime + "Support").exists() { // an iDRAC 8 always waits for the host's next boot
		body[applyTime] = dellApplyTime(u.Image)
	}
	return nil
}

// dellUploadAndInstall is the push of an iDRAC 8. The upload only adds the package to the firmware inventory.
func dellUploadAndInstall(ctx context.Context, u *update, uri link) (task string, err error) {
	c := u.client
	listing, err := c.get(ctx, uri)
	if err != nil {
		return "", err
	}
	req := u.formRequest(uri, nil, "file")
	req.ifMatch = etagOf(listing)
	stored, err := c.do(ctx, req)
	if err != nil {
		return "", beforeFlash(err)
	}
	available := c.pathOf(cmp.Or(link(stored.header.Get("Location")), stored.body().link()))
	if c.config.DryRun != nil {
		available = string(uri.child("Available-(as the upload's reply names it)"))
	}
	if available == "" {
		return "", failure(ClassRedfish, "%s: the BMC took the image, but does not say where it is", stored.doing)
	}
	install := properties{"SoftwareIdentityURIs": []string{available}, "InstallUpon": "NextReboot"}
	if u.isForBMC() {
		install["InstallUpon"] = "Now"
	}
	return c.taskOf(c.change(ctx, http.MethodPost, dellInstallTarget(u), "", install))
}

// dellInstallTarget goes by the end of the action's name, which starts with a schema's version.
func dellInstallTarget(u *update) link {
	var target link
	for name, entry := range u.service.get("Actions", "Oem").fields() {
		if strings.HasSuffix(name.text(), "#DellUpdateService.Install") {
			target = entry.get("target").link()
		}
	}
	return cmp.Or(target, u.link.child("Actions/Oem/DellUpdateService.Install"))
}

// dellJobState allows for an iDRAC 8, whose task has no job's state and is Pending while it waits for a boot.
func dellJobState(task node) string {
	state := task.get("Oem", "Dell", "JobState").text()
	if state == "" && isDellJob(task.get("Id").text()) && task.get("TaskState").text() == "Pending" {
		return "Scheduled"
	}
	return state
}

func isDellJob(id string) bool { return strings.HasPrefix(id, "JID_") }

// dellTaskRecords finds the job of the same id, which outlives its task. An iDRAC 8 has only the second path.
func dellTaskRecords(root *Root, task link) []link {
	if !isDellJob(task.id()) {
		return nil
	}
	manager := root.managers.child("iDRAC.Embedded.1")
	return []link{manager.child("Oem/Dell/Jobs/" + task.id()), manager.child("Jobs/" + task.id())}
}

func dellLockedDown(ctx context.Context, c *Client, manager link) bool {
	r, err := c.get(ctx, manager.child("Attributes"))
	return err == nil && r.body().get("Attributes", "Lockdown.1.SystemLockdown").text() == "Enabled"
}

// dellACCycle finds the action of a recent iDRAC. An older one has only the BIOS attribute PowerCycleRequest,
// which cuts the power at some time after the next boot, when another flash may have begun.
func dellACCycle(ctx context.Context, c *Client, r *inventory.Report, _ node) (acCycle, error) {
	return c.chassisACCycle(ctx, r.ChassisID, "#DellOemChassis.ExtendedReset", "PowerCycle")
}
