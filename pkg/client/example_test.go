package client_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func Example() {
	// This server stands in for `muster serve`.
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"items": [{"serial": "HOST-A001", "bmc_ip": "127.64.0.20", "state": "ready"}]}`)
	}))
	defer service.Close()

	c, err := client.New(service.URL, client.Options{Token: os.Getenv("MUSTER_TOKEN")})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer c.Close()

	inRack := client.Filter{Racks: []string{"rack-07"}}
	for host, err := range c.Machines(context.Background(), inRack, inventory.KindHost) {
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println(host.Serial, host.BMCIP, host.State)
	}
	// Output: HOST-A001 127.64.0.20 ready
}
