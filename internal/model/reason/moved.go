package reason

// Old names.
type (
	Subject = Target
	Blank   = Placeholder
)

// Old names.
const (
	BlankKey     = PlaceholderKey
	BlankSerial  = PlaceholderSerial
	BlankURL     = PlaceholderURL
	BlankCount   = PlaceholderCount
	BlankRollout = PlaceholderRollout
)
