package redfish

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

const (
	dellNTPGroup = "NTPConfigGroup.1"
	dellNTPRoom  = 3
)

// dellNTPAttributes returns the attributes of dellNTPGroup that make a change.
func dellNTPAttributes(on bool, servers []string) map[string]string {
	attributes := map[string]string{"NTPEnable": "Disabled"}
	if on {
		attributes["NTPEnable"] = "Enabled"
	}
	if servers == nil {
		return attributes
	}
	// Unused places are emptied, or a server that was left in one would come into use.
	places := make([]string, dellNTPRoom)
	copy(places, servers)
	for i, server := range places {
		attributes[fmt.Sprint("NTP", i+1)] = server
	}
	return attributes
}

// dellNTP goes through the iDRAC's attributes, as Dell's and NVIDIA's own tools do.
func dellNTP(ctx context.Context, m *managerReading) (ntpSettings, error) {
	all := dellLinks(m.reply).get("DellAttributes").links()
	i := slices.IndexFunc(all, func(l link) bool { return l.id() == link(m.report.ManagerPath).id() })
	if i < 0 {
		return dellProfileNTP(ctx, m)
	}
	current, err := m.client.get(ctx, all[i])
	if err != nil {
		return ntpSettings{}, err
	}
	shown := func(name string) string { return current.body().get("Attributes", dellNTPGroup+"."+name).text() }
	return ntpSettings{
		on:      shown("NTPEnable") == "Enabled",
		servers: []string{shown("NTP1"), shown("NTP2"), shown("NTP3")},
		room:    dellNTPRoom,
		write: func(ctx context.Context, on bool, servers []string) error {
			change := properties{}
			for name, value := range dellNTPAttributes(on, servers) {
				change[dellNTPGroup+"."+name] = value
			}
			return m.client.patch(ctx, all[i], current, properties{"Attributes": change})
		},
	}, nil
}

// dellProfileNTP serves an iDRAC 8. It cannot be told the time, and takes attributes only
// by importing a Server Configuration Profile.
func dellProfileNTP(ctx context.Context, m *managerReading) (ntpSettings, error) {
	settings, err := standardNTP(ctx, m)
	settings.room = dellNTPRoom
	var target link
	for name, action := range m.body().get("Actions", "Oem").fields() {
		if strings.HasSuffix(name.text(), ".ImportSystemConfiguration") {
			target = action.get("target").link()
		}
	}
	if target == "" || err != nil {
		return settings, err
	}
	settings.timeFixed = true
	settings.write = func(ctx context.Context, on bool, servers []string) error {
		system, err := m.client.getPath(ctx, "system", m.report.SystemPath)
		if err != nil {
			return err
		}
		// By default an import may restart the host, and ends by switching it on.
		power := "On"
		if system.body().get("PowerState").power() == inventory.PowerOff {
			power = "Off"
		}
		_, err = m.client.change(ctx, http.MethodPost, target, "", properties{
			"ImportBuffer":    dellProfile(link(m.report.ManagerPath).id(), dellNTPAttributes(on, servers)),
			"ShareParameters": properties{"Target": "IDRAC"},
			"ShutdownType":    "NoReboot",
			"HostPowerState":  power,
		})
		return err
	}
	return settings, nil
}

func dellProfile(component string, attributes map[string]string) string {
	var lines []string
	for name, value := range attributes {
		lines = append(lines,
			fmt.Sprintf(`<Attribute Name="%s#%s">%s</Attribute>`, dellNTPGroup, name, html.EscapeString(value)))
	}
	slices.Sort(lines)
	return fmt.Sprintf(`<SystemConfiguration><Component FQDD="%s">%s</Component></SystemConfiguration>`,
		html.EscapeString(component), strings.Join(lines, ""))
}

// dellTime uses the time service of an iDRAC 9. Later ones take the standard's DateTime.
func dellTime(ctx context.Context, m *managerReading, text string) error {
	l := dellLinks(m.reply).get("DellTimeService").link()
	if l == "" {
		return standardTime(ctx, m, text)
	}
	service, err := m.client.getIfReadable(ctx, l)
	if err != nil {
		return err
	}
	target := service.body().get("Actions", "#DellTimeService.ManageTime", "target").link()
	if target == "" {
		return standardTime(ctx, m, text)
	}
	_, err = m.client.change(ctx, http.MethodPost, target, "", properties{"GetRequest": false, "TimeData": text})
	return err
}
