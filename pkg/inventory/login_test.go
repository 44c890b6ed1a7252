package inventory

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestPasswordHidesItself(t *testing.T) {
	login := Login{Username: "root", Password: "hunter2"}
	encoded, err := json.Marshal(login)
	if err != nil {
		t.Fatal(err)
	}
	outputs := []string{string(encoded)}
	for _, verb := range []string{"%s", "%q", "%v", "%+v", "%#v"} {
		outputs = append(outputs, fmt.Sprintf(verb, login.Password), fmt.Sprintf(verb, login), fmt.Sprintf(verb, &Expected{Login: login}))
	}
	for _, out := range outputs {
		if strings.Contains(out, "hunter2") || !strings.Contains(out, redacted) {
			t.Errorf("got %s", out)
		}
	}
}
