package inventory

// SKU is what a kind of machine must contain. An entry chooses one by its name.
type SKU struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Model is the machine's own model. Empty means any.
	Model string `json:"model,omitempty"`
	// Parts must account for every part of each kind that they name. Other kinds are not checked.
	Parts []SKUPart `json:"parts"`
}

// SKUPart asks for an exact number of like parts. A field that is empty matches any part.
type SKUPart struct {
	Kind PartKind `json:"kind"`
	// Count may be 0, which says that the machine has no such part.
	Count int `json:"count"`
	// Model and PartNumber are compared whole, without regard to letter case or spacing.
	Model      string `json:"model,omitempty"`
	PartNumber string `json:"part_number,omitempty"`
	// CapacityBytes is that of each part, to within 2%, since makers' sizes differ a little.
	CapacityBytes int64 `json:"capacity_bytes,omitempty"`
	// Lanes is the least width of each part's PCIe link.
	Lanes int `json:"lanes,omitempty"`
	// Locations are where the parts usually sit. They only serve to name a part that is missing.
	Locations []string `json:"locations,omitempty"`
}
