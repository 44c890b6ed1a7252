package inventory

// Phase is one step of ingestion. Every BMC goes through all of them.
type Phase string

// The phases.
const (
	PhaseDHCP           Phase = "dhcp"
	PhaseExploration    Phase = "exploration"
	PhasePreingestion   Phase = "preingestion"
	PhaseIdentification Phase = "identification"
	PhaseCreation       Phase = "creation"
	PhaseInit           Phase = "init"
)

// PhaseInspection names the inspector's work. It runs beside init and holds nothing back, so it is not among [Phases].
const PhaseInspection Phase = "inspection"

// Phases returns the phases in the order in which a BMC passes them.
func Phases() []Phase {
	return []Phase{PhaseDHCP, PhaseExploration, PhasePreingestion, PhaseIdentification, PhaseCreation, PhaseInit}
}
