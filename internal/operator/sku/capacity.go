package sku

import (
	"errors"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

type unit struct {
	name  string
	bytes int64
}

var (
	binaryUnits  = []unit{{"TiB", 1 << 40}, {"GiB", 1 << 30}, {"MiB", 1 << 20}}
	decimalUnits = []unit{{"TB", 1e12}, {"GB", 1e9}, {"MB", 1e6}}
	capacityForm = regexp.MustCompile(`^(\d{1,19}(?:\.\d{1,12})?) *([A-Za-z]+)$`)
)

// soldInBinary is true of memory, whose "64 GB" has always meant 64 GiB. A drive's TB is 10^12 bytes.
func soldInBinary(kind inventory.PartKind) bool { return kind != inventory.PartDrive }

func parseCapacity(kind inventory.PartKind, text string) (int64, error) {
	wrong := errors.New(`want a number and a unit in quotes, such as "64 GiB" or "3.84 TB"`)
	match := capacityForm.FindStringSubmatch(text)
	if match == nil {
		return 0, wrong
	}
	sizes := map[string]int64{"b": 1}
	for i, binary := range binaryUnits {
		decimal := decimalUnits[i]
		if soldInBinary(kind) {
			decimal.bytes = binary.bytes
		}
		sizes[strings.ToLower(binary.name)], sizes[strings.ToLower(decimal.name)] = binary.bytes, decimal.bytes
	}
	number, _ := new(big.Rat).SetString(match[1]) // The pattern has checked it.
	number.Mul(number, big.NewRat(sizes[strings.ToLower(match[2])], 1))
	bytes := new(big.Int).Quo(number.Num(), number.Denom())
	if !bytes.IsInt64() || bytes.Sign() == 0 {
		return 0, wrong
	}
	return bytes.Int64(), nil
}

// Capacity writes a size in the unit that such parts are sold in. It is exact, so a file reads back the same.
func Capacity(kind inventory.PartKind, bytes int64) string {
	if bytes == 0 {
		return ""
	}
	units := binaryUnits
	if !soldInBinary(kind) {
		units = slices.Concat(decimalUnits[:2], binaryUnits)
	}
	for _, u := range units {
		if digits, exact := big.NewRat(bytes, u.bytes).FloatPrec(); exact && digits <= 2 && bytes >= u.bytes {
			return big.NewRat(bytes, u.bytes).FloatString(digits) + " " + u.name
		}
	}
	return strconv.FormatInt(bytes, 10) + " B"
}

// nominal rounds a part's size to the three digits of its label, which is well within a SKU's tolerance.
func nominal(kind inventory.PartKind, bytes int64) int64 {
	if bytes < minCapacity {
		return 0
	}
	step := int64(1)
	if soldInBinary(kind) {
		step = 1 << 20
		if bytes >= 64<<30 {
			step = 1 << 30
		}
	} else {
		for bytes/step >= 1000 {
			step *= 10
		}
	}
	return (bytes/step + bytes%step*2/step) * step
}

// NominalCapacity writes a part's size as its label would.
func NominalCapacity(p inventory.Part) string {
	return Capacity(p.Kind, nominal(p.Kind, p.CapacityBytes))
}
