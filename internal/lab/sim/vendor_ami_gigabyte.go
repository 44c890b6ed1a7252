package sim

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/muster/muster/internal/lab/sim/model"
)

func init() { vendors["gigabyte"] = gigabyte{} }

type gigabyte struct{ ami }

// gigabyteState has the UpdateComponent of the latest update.
type gigabyteState struct{ target string }

// gigabyteImages has the UpdateComponent that each of the model's images needs.
var gigabyteImages = map[string]string{ComponentBMC: "BMC", ComponentUEFI: "BIOS"}

// fit hides the task: hms-firmware-action follows a Gigabyte's update in the update service alone.
func (gigabyte) fit(b *BMC) {
	b.flashStyle = FlashUnseen
	b.ntp.NTPServers = []string{"ntp1.example.com", "ntp2.example.com"}
}

func (x gigabyte) write(b *BMC, r *request) answer {
	if r.Method == http.MethodPost && r.route().Write == model.PullImage {
		return withBody(x.simpleUpdate)(b, r)
	}
	return x.ami.write(b, r)
}

type gigabyteUpdate struct {
	amiSimpleUpdate
	UpdateComponent string
	ResetBMC        *bool
}

func (gigabyte) simpleUpdate(b *BMC, r *request, action gigabyteUpdate) answer {
	// The capture calls UpdateComponent optional, and hms-firmware-action always sends it. The default is a guess.
	action.UpdateComponent = cmp.Or(action.UpdateComponent, "BMC")
	if !slices.Contains(model.GigabyteComponents(), action.UpdateComponent) {
		return notInList(action.UpdateComponent, "UpdateComponent")
	}
	a := action.pull(b, r, update{asked: action}, "HTTP", "FTP")
	if !a.refuses() {
		editOwnState[gigabyteState](b).target = action.UpdateComponent
	}
	return a
}

func (gigabyte) install(b *BMC, u update) {
	if asked, _ := u.asked.(gigabyteUpdate); asked.UpdateComponent != gigabyteImages[u.component] {
		b.failFlash("The image is not for that component.")
		return
	}
	b.flash(u)
}

func (gigabyte) written(b *BMC, u update) {
	asked, _ := u.asked.(gigabyteUpdate)
	if u.component == ComponentBMC && (asked.ResetBMC == nil || *asked.ResetBMC) {
		b.restart()
	}
}

func (gigabyte) slot(v *view, _ int) any {
	status, percentage := amiProgress(&v.state)
	information := object{"UpdateStatus": status, "FlashPercentage": percentage, "UpdateTarget": ""}
	if status != "" {
		information["UpdateTarget"] = ownState[gigabyteState](&v.state).target
	}
	return information
}
