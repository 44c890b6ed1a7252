package api

import (
	"context"
	"net/netip"

	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// addAdoptions registers the routes of `muster adopt`. The client talks to the BMC, and these routes only
// record what it does, so they make the service connect to no address that an import could not.
func (s *server) addAdoptions() {
	const attempts = "/adoptions/attempts/{ip}"
	route(s, get("/adoptions/settings", "get-adoption-settings", "How the service reaches a BMC"),
		func(context.Context, *struct{}) (client.AdoptionSettings, error) {
			return s.site.AdoptionSettings(), nil
		})
	route(s, post(attempts, "count-adoption-attempt", "Count a login that the client is about to send"), s.countAttempt)
	route(s, remove(attempts, "take-back-adoption-attempt", "Take back a login that did not fail"), s.takeBackAttempt)
	confidential(s, post("/adoptions", "adopt", "Add the entry of a BMC that the client has read"), entryLimit,
		func(ctx context.Context, in *adoptionRequest, a *client.Adoption) (client.Adopted, error) {
			return s.site.Adopt(ctx, *a, in.DryRun)
		})
}

func (s *server) countAttempt(ctx context.Context, in *struct {
	AttemptAt
	DPU bool `query:"dpu" doc:"A DPU's BMC answers there."`
}) (client.Attempt, error) {
	ip, err := in.address()
	if err != nil {
		return client.Attempt{}, err
	}
	return s.site.CountAttempt(ctx, ip, in.DPU)
}

func (s *server) takeBackAttempt(ctx context.Context, in *struct {
	AttemptAt
	Worked bool `query:"worked" doc:"The BMC accepted it, which clears the earlier failures too."`
}) (*client.Result, error) {
	ip, err := in.address()
	if err != nil {
		return nil, err
	}
	err = s.site.TakeBackAttempt(ctx, ip, in.Worked)
	return &client.Result{MACs: []inventory.MAC{}, Message: "the login no longer counts"}, err
}

type adoptionRequest struct {
	SecretBody

	DryRun bool `query:"dry_run"`
}

// AttemptAt names the address to which a login is sent.
type AttemptAt struct {
	IP string `path:"ip" maxLength:"64"`
}

func (a AttemptAt) address() (netip.Addr, error) {
	if ip, err := netip.ParseAddr(a.IP); err == nil && ip.Is4() {
		return ip, nil
	}
	return netip.Addr{}, refusal.Invalid.Errorf("%q is no IPv4 address", a.IP)
}
