package redfish

var nvidiaSettings = settingsDriver{}
