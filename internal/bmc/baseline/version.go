package baseline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// versionDate matches 08/11/2022, Sep 04 2022, and an ISO date with all that follows it.
	versionDate = regexp.MustCompile(`\d\d?/\d\d?/\d{4}|\b[A-Z][a-z]{2} \d\d? \d{4}|\d{4}-\d\d-\d\d(?:[T ].*|$)`)
	// versionCore starts at the first dotted number, and so drops a product or build before it:
	// "BF-24.07-14", "GB200Nvl-24.12-8", "20E-1.40", "A42 v2.60".
	versionCore  = regexp.MustCompile(`(?:^|[^0-9A-Za-z])[vVrR]?([0-9A-Za-z]*\d[0-9A-Za-z]*\.\d.*)`)
	versionField = regexp.MustCompile(`[0-9A-Za-z]+`)
	hexField     = regexp.MustCompile(`^(?:[0-9A-F]+|0x[0-9a-fA-F]+)$`)
	fieldRun     = regexp.MustCompile(`\d+|\D+`)
	preRelease   = regexp.MustCompile(`(?i)^(?:rc|alpha|beta)\d*$`)
)

// parseVersion returns the fields of a firmware version, or nil for text that is none, such as "Not Present".
func parseVersion(s string) []string {
	s = versionDate.ReplaceAllString(s, " ")
	if !strings.ContainsAny(s, "0123456789") {
		return nil
	}
	if core := versionCore.FindStringSubmatch(s); core != nil {
		s = core[1]
	}
	return versionField.FindAllString(s, -1)
}

// compareVersions orders versions field by field. A missing field counts as 0.
func compareVersions(a, b []string) int {
	for len(a) < len(b) {
		a = append(a, "0")
	}
	for len(b) < len(a) {
		b = append(b, "0")
	}
	return slices.CompareFunc(a, b, compareFields)
}

func compareFields(a, b string) int {
	switch preA, preB := preRelease.MatchString(a), preRelease.MatchString(b); {
	case preA && !preB:
		return -1
	case preB && !preA:
		return 1
	}
	// CPLDs and GPUs count in hex, where 1C follows 19. Lower case is a revision: 1.9a precedes 1.10.
	if len(a) == len(b) && hexField.MatchString(a) && hexField.MatchString(b) {
		return cmp.Compare(strings.ToUpper(a), strings.ToUpper(b))
	}
	return slices.CompareFunc(fieldRun.FindAllString(a, -1), fieldRun.FindAllString(b, -1), func(a, b string) int {
		if a[0] <= '9' && b[0] <= '9' {
			a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		}
		return cmp.Compare(strings.ToUpper(a), strings.ToUpper(b))
	})
}

// Older reports whether both are versions, and the first precedes the second.
func Older(a, b string) bool {
	va, vb := parseVersion(a), parseVersion(b)
	return va != nil && vb != nil && compareVersions(va, vb) < 0
}

// SameVersion reports whether a BMC's text stands for the wanted version.
func SameVersion(reported, want string) bool {
	va, vb := parseVersion(reported), parseVersion(want)
	return reported == want || va != nil && vb != nil && compareVersions(va, vb) == 0
}
