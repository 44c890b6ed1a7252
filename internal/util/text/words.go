package text

import (
	"fmt"
	"regexp"
	"strings"
)

// List gives "a", "a and b" or "a, b and c".
func List(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Span rounds a number of seconds to the largest unit of which it has at least two.
func Span(seconds int64) string {
	const minute, hour, day, year = 60, 3600, 86400, 365 * 86400
	for _, unit := range []struct {
		seconds int64
		name    string
	}{{year, "year"}, {day, "day"}, {hour, "hour"}, {minute, "minute"}} {
		if seconds >= 2*unit.seconds {
			return Count((seconds+unit.seconds/2)/unit.seconds, unit.name)
		}
	}
	return Count(seconds, "second")
}

// Count gives a number and a noun whose plural ends in s.
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

var initialism = regexp.MustCompile(
	`\b(bios|bmc|cec|cpld|cpu|dhcp|dpu|fpga|gpu|hgx|hmc|http|ip|mac|nic|ntp|post|psu|tls|uefi)s?\b`)

// Words puts a label into words: "awaiting_dpus" gives "awaiting DPUs".
func Words(label string) string {
	return initialism.ReplaceAllStringFunc(strings.ReplaceAll(label, "_", " "), func(word string) string {
		stem := initialism.FindStringSubmatch(word)[1]
		return strings.ToUpper(stem) + word[len(stem):]
	})
}
