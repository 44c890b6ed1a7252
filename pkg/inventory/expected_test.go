package inventory

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"testing"
)

func TestDPUPolicySpellings(t *testing.T) {
	for text, want := range map[string]DPUPolicy{
		"": "", "Auto": PolicyAuto,
		"manage": PolicyManage, "dpu_mode": PolicyManage, "DpuMode": PolicyManage,
		"nic": PolicyNIC, "nic-mode": PolicyNIC, "NicMode": PolicyNIC,
		"ignore": PolicyIgnore, "NO_DPU": PolicyIgnore, "NoDpu": PolicyIgnore,
	} {
		got := DPUPolicy("stale")
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	if p := PolicyNIC; p.UnmarshalText([]byte("dpu")) == nil || p != PolicyNIC {
		t.Errorf("an unknown policy passes, or changes the value to %q", p)
	}
}

func TestExpectedSurvivesJSONWithoutItsLogin(t *testing.T) {
	e := Expected{
		Kind: KindHost, BMCMAC: MAC{2, 0, 0, 0, 0, 1}, Serial: "HOST-1", Login: Login{Username: "root", Password: "pw"},
		BMCIP: netip.MustParseAddr("127.64.0.9"), RetainCredentials: true, Paused: true,
		Name: "n", Description: "d", Labels: map[string]string{"hall": "2"}, Rack: "a1", SKU: "s",
		DPUPolicy: PolicyManage, DPUCount: new(0), FallbackDPUSerials: []string{"MT01"},
		NICs: []ExpectedNIC{{MAC: MAC{2, 0, 0, 0, 0, 2}, Primary: true}},
	}
	data, err := json.Marshal(e)
	if err != nil {
		t.Fatal(err)
	}
	var back Expected
	e.Login = Login{}
	if err := json.Unmarshal(data, &back); err != nil || !reflect.DeepEqual(back, e) {
		t.Errorf("%s comes back as %+v, %v", data, back, err)
	}
}
