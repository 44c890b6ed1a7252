package testenv

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Database returns the URL of a new, empty database, which is dropped when the
// test ends. Child processes can use it too.
func Database(t testing.TB) string {
	t.Helper()
	// Nobody can connect to template0, so parallel copies never find it busy.
	return copyDatabase(t, "template0")
}

// Template is a database that is filled once, on first use. Copying it is quicker than filling another.
type Template struct {
	Fill func(ctx context.Context, url string) error

	once sync.Once
	name string
	err  error
}

// Copy is like [Database], but the database holds what Fill stored.
func (template *Template) Copy(t testing.TB) string {
	t.Helper()
	server := postgres(t)
	template.once.Do(func() { template.err = template.create(server) })
	if template.err != nil {
		t.Fatalf("testenv: fill a template: %v", template.err)
	}
	return copyDatabase(t, template.name)
}

func (template *Template) create(server string) error {
	name, url, err := createDatabase(server, "template0")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), stepLimit)
	defer cancel()
	if err := template.Fill(ctx, url); err != nil {
		return err
	}
	template.name = name
	return execute(server, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false")
}

// postgres returns a superuser's URL for the process's one server.
func postgres(t testing.TB) string {
	t.Helper()
	server, err := running(t).postgres()
	if err != nil {
		t.Fatalf("testenv: %v", err)
	}
	return server
}

func copyDatabase(t testing.TB, from string) string {
	t.Helper()
	server := postgres(t)
	name, url, err := createDatabase(server, from)
	if err != nil {
		t.Fatalf("testenv: create a database: %v", err)
	}
	t.Cleanup(func() {
		if err := execute(server, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)"); err != nil {
			t.Errorf("testenv: drop the database: %v", err)
		}
	})
	return url
}

func createDatabase(server, from string) (name, databaseURL string, err error) {
	u, err := url.Parse(server)
	if err != nil {
		return "", "", err
	}
	name = "test_" + strings.ToLower(rand.Text())
	u.Path = "/" + name
	return name, u.String(), execute(server, "CREATE DATABASE "+name+" TEMPLATE "+from)
}

// execute connects anew each time: a pool's goroutines would trip leak checks.
func execute(server string, statements ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), stepLimit)
	defer cancel()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
