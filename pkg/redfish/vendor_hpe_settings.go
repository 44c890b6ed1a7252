package redfish

var hpeSettings = settingsDriver{}
