package bmc

import "github.com/muster/muster/pkg/redfish"

var ClassOf = redfish.ClassOf
