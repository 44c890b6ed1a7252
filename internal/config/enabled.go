package config

// ChangesHardware reports whether any setting lets Muster write to a BMC.
func (c *Config) ChangesHardware() bool {
	return c.Credentials.Rotate != RotateOff || c.Changes.RepairClock || c.Changes.SetDPUMode || c.Firmware.Autoupdate ||
		c.Init.ApplyBIOS || c.Init.NetworkBoot || c.Init.Power
}
