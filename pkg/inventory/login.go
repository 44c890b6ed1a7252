package inventory

// Login is an account on a BMC.
type Login struct {
	Username string   `json:"username"`
	Password Password `json:"password"`
}

// Password hides itself from fmt, loggers and encoders. Convert it to string to use it.
type Password string

const redacted = "[redacted]"

// String hides the password.
func (Password) String() string { return redacted }

// GoString hides the password.
func (Password) GoString() string { return redacted }

// MarshalText hides the password.
func (Password) MarshalText() ([]byte, error) { return []byte(redacted), nil }
