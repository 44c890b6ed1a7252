package redfish

var craySettings = settingsDriver{}
