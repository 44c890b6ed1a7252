package expected

import "github.com/muster/muster/pkg/client"

type FieldChange = client.FieldChange
