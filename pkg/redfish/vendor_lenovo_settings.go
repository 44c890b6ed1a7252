package redfish

var lenovoSettings = settingsDriver{}
