package reason

import "slices"

// Exploration. The first twelve are the Redfish client's error classes.
var (
	ConnectionRefused = define("connection_refused", "Nothing listens on its Redfish port.",
		"A BMC that is still starting needs only time. Otherwise check that Redfish is enabled, "+
			"on the port in site_explorer.override_target_port.",
		probeNow)
	ConnectionTimeout = define("connection_timeout", "It does not answer in time.",
		"Check the route and firewall between Muster and the BMC. If it accepts connections and stays silent, reset the BMC.",
		probeNow)
	Unreachable = define("unreachable", "Its address cannot be reached.",
		"Check the BMC's power and cable, and the route to its segment.", probeNow)
	LegacyTLS = define("legacy_tls", "It offers only TLS that Muster refuses by default.",
		"Update the BMC's firmware, or set site_explorer.allow_legacy_tls = true and restart Muster.", probeNow)
	CertificateRejected = define("certificate_rejected",
		"Its certificate has changed, or is not from the site's CA, so no login was sent.",
		"Find out why. With site_explorer.bmc_ca_file, give the BMC a certificate from that CA.",
		run("If you know why it changed", "endpoints accept-certificate <key>"))
	NotRedfish = define("not_redfish", "Something other than Redfish answers at its address.",
		"Check the entry's MAC and address, and that Redfish is enabled.", probeNow,
		listed("If the MAC is another device's", setMAC))
	Unauthorized = define("unauthorized", "The BMC rejects the login.",
		"Give Muster the right login. It sends at most two failing logins per cool-down, so that the BMC does not lock.",
		listed("To type the right password", setPassword),
		listed("If the user name is wrong too", "expected set <key> --username <username> --password-stdin"),
		unlisted("For a DPU that has lost its factory login", addLogin))
	PasswordChangeRequired = define("password_change_required",
		"The login is right, but the BMC wants a new password first: it is factory-fresh, or its password has expired.",
		`Set credentials.rotate = "unique" and restart Muster, or change the password yourself.`,
		listed("If you changed it", setPassword), unlisted("If you changed a DPU's", addLogin))
	BMCBusy = define("bmc_busy", "The BMC says that it is too busy.",
		"Muster waits as long as the BMC asks. If this lasts, look for other clients that hold sessions on it.")
	DPUNotReady = define("dpu_not_ready", "The DPU is still booting.",
		"If this lasts, power-cycle its host.")
	ReplyTooLarge = define("reply_too_large", "The BMC sends more than any real inventory holds.",
		"Reset the BMC, or update its firmware.", probeNow)
	RedfishError = define("redfish_error", "The BMC answers with an error, or with what is not valid Redfish.",
		"If the error lasts, reset the BMC or update its firmware.", probeNow,
		run("To look at it, with its password in MUSTER_BMC_PASSWORD", "probe <url> --username <username>"))

	MissingCredentials = define("missing_credentials",
		"Muster has no login for it, and tried none: it has no entry, or its entry no password.",
		"Find out whose it is, by its switch port.",
		unlisted(yours, adopt), unlisted("If it is not, unplug it, and then", forget),
		listed("To give its entry a password", setPassword))
	PasswordDoesNotFit = define("password_does_not_fit",
		"The new password is too short or too long for this BMC. Nothing was written to it.",
		`Choose a site password within the BMC's limits, with credentials.rotate = "site". `+
			"A unique password has 16 characters, or 12 where the BMC takes no more.",
		listed("Or leave its password as it is", "expected set <key> --retain-credentials"))
	PasswordNotChanged = define("password_not_changed", "The BMC did not take its new password.",
		"Check the new password against the BMC's rules on length, complexity and history; some take 12 characters "+
			"at most. Muster keeps trying, and keeps both passwords until it knows which one holds.")
	NotABMC = routine("not_a_bmc", "It took a lease and serves no Redfish, as a DPU's own management port does.",
		"Nothing to do.", run("If it is a BMC after all, once its Redfish service is up", refresh))
)

// Reasons for which a BMC is kept from a password.
var (
	WrongDevice = define("wrong_device",
		"The BMC that answers at its address gives the MAC of another entry or endpoint. Its report is not stored.",
		"Check whether the other BMC has this address as a static one, "+
			"and whether two entries have each other's address.",
		probeNow, listed("If the entry has the wrong address", setIP), listed("If it has the wrong MAC", setMAC))
	DPUNotAwaited = define("dpu_not_awaited",
		"A factory-fresh DPU shows its serial only after a password change, "+
			"and no host within [changes] waits for a DPU.",
		"It goes on by itself once such a host does. See that its host has an entry, has been read, "+
			"is within [changes], is not paused and does not retain its credentials.",
		unlisted("Or change its password yourself, and then", addLogin))
)

// SitePasswordExpired is an alert, and holds nothing back.
var SitePasswordExpired = define("site_password_expired",
	"The site password has expired on this BMC, so Muster gave it a password of its own.",
	"Choose a new site password and restart Muster, which then sets it.",
	run("To see the password that it has meanwhile", "credentials reveal <key>"))

// A new way for a probe to fail may belong to these groups too.
var (
	// LoginFailures are the reasons of a BMC that was sent a login.
	LoginFailures = []Reason{Unauthorized, PasswordChangeRequired, PasswordDoesNotFit, PasswordNotChanged}
	// ProbeAlerts are raised by a failed probe of a BMC that has a report. Any other failure shows as the first.
	ProbeAlerts = slices.Concat([]Reason{BMCUnreachable}, LoginFailures, []Reason{CertificateRejected, WrongDevice})
	// UnreadAlerts are those of a BMC that has a report, and that Muster cannot read at present.
	UnreadAlerts = slices.Concat(ProbeAlerts, []Reason{CertificateChanged})
	// HidesADPU are the reasons for which an unread lease may be a DPU's BMC, which never lacks a factory login.
	HidesADPU = slices.Concat(LoginFailures, []Reason{
		ConnectionRefused, ConnectionTimeout, Unreachable, LegacyTLS, CertificateRejected, BMCBusy, ReplyTooLarge,
		RedfishError, InternalError, DPUNotReady, DPUNotAwaited, WrongDevice,
	})
)
