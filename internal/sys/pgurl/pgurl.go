// Package pgurl connects to the PostgreSQL database that a URL names, and classifies the connection's errors. The store and
// the table feeds both use it.
package pgurl

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// IsURL reports whether text is meant to name a PostgreSQL database.
func IsURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

// Address is a database to connect to. As with psql, settings that the URL omits come from the PG* variables and from files
// such as ~/.pgpass.
type Address struct {
	config   *pgconn.Config
	redacted string
	// servers has, for each of the URL's hosts, the ways to try it: with TLS and without, for example.
	servers [][]*pgconn.FallbackConfig
	// shuffle means that the servers are tried in a random order.
	shuffle bool
}

// Parse parses a URL. Its errors never quote a password.
func Parse(text string) (*Address, error) {
	redacted, err := withoutPasswords(text)
	if err != nil {
		return nil, err
	}
	config, err := pgconn.ParseConfig(text)
	if err != nil {
		if _, redactedErr := pgconn.ParseConfig(redacted); redactedErr != nil {
			return nil, redactedErr
		}
		return nil, fmt.Errorf("%s cannot be used with the password that it has", redacted)
	}
	a := &Address{config: config, redacted: redacted}
	if err := a.applyClientParams(text); err != nil {
		return nil, fmt.Errorf("%s: %w", redacted, err)
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	return a, nil
}

var secretParam = regexp.MustCompile(`password|^oauth_client_secret$|^scram_\w+_key$`)

// withoutPasswords returns a URL without its passwords.
func withoutPasswords(text string) (string, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	rest, query, _ := strings.Cut(rest, "?")
	authority, path, _ := strings.Cut(rest, "/")
	// If a password contains an unescaped /, ? or #, part of it would be parsed, and shown, as a host or a database name.
	if strings.Contains(path, "@") || strings.Contains(text, "#") ||
		strings.Contains(authority, ":") && !strings.Contains(authority, "@") && strings.Contains(query, "@") {
		return "", errors.New("this URL is ambiguous; in a password, write / as %2F, ? as %3F and # as %23, or use PGPASSWORD")
	}
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		user, _, _ := strings.Cut(authority[:at], ":")
		rest = user + rest[at:]
	}
	var kept []string
	for pair := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(pair, "=")
		if name, err := url.QueryUnescape(name); err == nil && name != "" && !secretParam.MatchString(name) {
			kept = append(kept, pair)
		}
	}
	return strings.TrimSuffix(scheme+"://"+rest+"?"+strings.Join(kept, "&"), "?"), nil
}

// String is the URL without its passwords.
func (a *Address) String() string { return a.redacted }

// Connect opens a connection.
func (a *Address) Connect(ctx context.Context) (*pgconn.PgConn, error) {
	servers := slices.Clone(a.servers)
	if a.shuffle {
		rand.Shuffle(len(servers), func(i, j int) { servers[i], servers[j] = servers[j], servers[i] })
	}
	config, ways := *a.config, slices.Concat(servers...)
	config.Host, config.Port, config.TLSConfig, config.Fallbacks = ways[0].Host, ways[0].Port, ways[0].TLSConfig, ways[1:]
	return pgconn.ConnectConfig(ctx, config.Copy())
}

// TakeParam returns the value of a URL parameter, and removes it so that it is not sent to the server.
func (a *Address) TakeParam(name string) string {
	value := a.config.RuntimeParams[name]
	delete(a.config.RuntimeParams, name)
	return value
}

// ConnectTimeout is how long a new connection may take.
func (a *Address) ConnectTimeout() time.Duration { return a.config.ConnectTimeout }

// NoTransactionTimeout is an SQL expression that lifts transaction_timeout for the rest of the transaction. It does nothing
// before PostgreSQL 17, which introduced the setting.
const NoTransactionTimeout = `CASE WHEN current_setting('transaction_timeout', true) <> '0'
	THEN set_config('transaction_timeout', '0', true) END`
