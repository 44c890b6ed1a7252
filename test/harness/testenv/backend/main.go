// Command backend says which servers the tests will use, since go test hides
// what a passing package prints.
package main

import (
	"fmt"
	"os"

	"github.com/muster/muster/test/harness/testenv"
)

func main() {
	description, err := testenv.Describe()
	if err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		os.Exit(1)
	}
	fmt.Println("testenv: using", description)
}
