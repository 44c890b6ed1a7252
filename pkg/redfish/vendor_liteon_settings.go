package redfish

var liteonSettings = settingsDriver{}
