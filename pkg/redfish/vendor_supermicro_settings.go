package redfish

var supermicroSettings = settingsDriver{}
