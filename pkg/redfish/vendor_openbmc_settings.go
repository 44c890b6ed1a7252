package redfish

var openbmcSettings = settingsDriver{}
