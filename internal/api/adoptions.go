package api

import (
	"context"
	"net/http"
	"net/netip"
	"strconv"

	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func (s *server) addAdoptions() {
	// The client talks to the BMC. These routes only keep its books, so none makes the service connect anywhere
	// that an import could not.
	route(s, operation(http.MethodGet, "/adoptions/settings", "get-adoption-settings", "How the service reaches a BMC"),
		func(context.Context, *struct{}) (client.AdoptionSettings, error) {
			return s.site.AdoptionSettings(), nil
		})
	route(s, operation(http.MethodPost, "/adoptions/attempts/{ip}", "count-adoption-attempt", "Count a login that the client is about to send"),
		func(ctx context.Context, in *struct {
			AttemptAt
			DPU bool `query:"dpu" doc:"A DPU's BMC answers there."`
		}) (client.Attempt, error) {
			ip, err := in.address()
			if err != nil {
				return client.Attempt{}, err
			}
			return s.site.CountAttempt(ctx, ip, in.DPU)
		})
	route(s, operation(http.MethodDelete, "/adoptions/attempts/{ip}", "take-back-adoption-attempt", "Take back a login that did not fail"),
		func(ctx context.Context, in *struct {
			AttemptAt
			Worked bool `query:"worked" doc:"The BMC accepted it, which clears the earlier failures too."`
		}) (client.Result, error) {
			ip, err := in.address()
			if err != nil {
				return client.Result{}, err
			}
			return client.Result{MACs: []inventory.MAC{}, Message: "the login no longer counts"}, s.site.TakeBackAttempt(ctx, ip, in.Worked)
		})
	confidential(s, operation(http.MethodPost, "/adoptions", "adopt", "Add the entry of a BMC that the client has read"), entryLimit,
		func(ctx context.Context, in *adoptionRequest, a *client.Adoption) (client.Adopted, error) {
			return s.site.Adopt(ctx, *a, in.DryRun)
		})
}

type adoptionRequest struct {
	DryRun  bool   `query:"dry_run"`
	RawBody []byte `contentType:"application/json"`
}

func (r *adoptionRequest) raw() []byte { return r.RawBody }

// AttemptAt names the address to which a login is sent.
type AttemptAt struct {
	IP string `path:"ip" maxLength:"64"`
}

func (a AttemptAt) address() (netip.Addr, error) {
	if ip, err := netip.ParseAddr(a.IP); err == nil && ip.Is4() {
		return ip, nil
	}
	return netip.Addr{}, &refusal.Error{Fault: refusal.Invalid, Message: strconv.Quote(a.IP) + " is no IPv4 address"}
}
