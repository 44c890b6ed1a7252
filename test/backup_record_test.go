package test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/test/harness"
)

// answers holds the API's replies by request, as in "GET /api/v1/status".
type answers map[string]jsonObject

// readSite asks for all that the API shows of the stored state, and changes none of it.
func readSite(t *testing.T, s *harness.Site) answers {
	all := answers{}
	get := func(path string) jsonObject {
		request := "GET /api/v1/" + path
		all[request] = apiClient{t, s}.object(http.StatusOK, request)
		dropAdvice(all[request])
		return all[request]
	}
	for _, path := range []string{
		"status", "expected", "racks", "rollouts", "machines?kind=host,dpu,switch,power_shelf",
	} {
		get(path)
	}
	for _, item := range get("endpoints")["items"].([]any) {
		mac := item.(jsonObject)["mac"].(string)
		get("endpoints/" + mac)
		get("explain/" + mac)
	}
	return all
}

// dropAdvice removes what is not stored state: the wording of next steps, rates, and the time of the next try.
func dropAdvice(value any) {
	switch value := value.(type) {
	case jsonObject:
		for name, field := range value {
			dropAdvice(field)
			if name == "action" || name == "notes" || name == "next_try" || name == "pace" {
				delete(value, name)
			}
		}
	case []any:
		for _, item := range value {
			dropAdvice(item)
		}
	}
}

func wantAsRecorded(t *testing.T, recorded, got answers) {
	t.Helper()
	for _, request := range slices.Sorted(maps.Keys(recorded)) {
		for _, difference := range differences(request+" ", recorded[request], got[request]) {
			t.Error(difference)
		}
	}
}

// differences lets an object have fields that were not recorded, and a time be in any zone.
func differences(path string, recorded, got any) (found []string) {
	switch want := recorded.(type) {
	case jsonObject:
		if have, ok := got.(jsonObject); ok {
			for name, field := range want {
				found = append(found, differences(path+"."+name, field, have[name])...)
			}
			return found
		}
	case []any:
		if have, ok := got.([]any); ok && len(have) == len(want) {
			for i := range want {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), want[i], have[i])...)
			}
			return found
		}
	default:
		then, err := time.Parse(time.RFC3339, fmt.Sprint(want))
		now, _ := time.Parse(time.RFC3339, fmt.Sprint(got)) // what is no time equals none
		if got == want || err == nil && then.Equal(now) {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %v, and was recorded as %v", path, got, recorded)}
}
