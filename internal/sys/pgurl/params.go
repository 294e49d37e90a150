package pgurl

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"time"
)

// unsupportedParams are libpq's parameters that ask for a check or a way of logging in that pgconn lacks. To ignore one would
// give the user less security than they asked for.
var unsupportedParams = []string{
	"sslcrl", "sslcrldir", "requirepeer", "scram_client_key", "scram_server_key",
	"oauth_issuer", "oauth_client_id", "oauth_client_secret", "oauth_scope",
}

// ignoredParams are libpq's parameters that change nothing for a client with no GSSAPI, TLS compression or key log.
var ignoredParams = []string{"gsslib", "gssdelegation", "sslcompression", "sslkeylogfile"}

// applyClientParams deals with the parameters that libpq acts on itself. pgconn does not know these, and would send them to
// the server, which refuses them.
func (a *Address) applyClientParams(text string) error {
	for _, name := range unsupportedParams {
		if a.TakeParam(name) != "" {
			return fmt.Errorf("dogged does not support the parameter %s; leave it out", name)
		}
	}
	for _, name := range ignoredParams {
		a.TakeParam(name)
	}
	if mode := a.TakeParam("gssencmode"); mode != "" && mode != "disable" && mode != "prefer" {
		return errors.New("dogged has no GSSAPI encryption; leave gssencmode out, and use sslmode")
	}
	if a.TakeParam("requiressl") == "1" {
		return errors.New("requiressl is obsolete; write sslmode=require")
	}
	fallbackName := a.TakeParam("fallback_application_name")
	a.config.RuntimeParams["application_name"] = cmp.Or(a.config.RuntimeParams["application_name"], fallbackName, "dogged")
	order := a.takeSetting("load_balance_hosts", "PGLOADBALANCEHOSTS")
	if a.shuffle = order == "random"; !a.shuffle && order != "" && order != "disable" {
		return errors.New("load_balance_hosts is disable or random")
	}
	if err := a.findServers(text, a.takeSetting("hostaddr", "PGHOSTADDR")); err != nil {
		return err
	}
	return cmp.Or(a.setDialer(), a.setTLSVersions())
}

// takeSetting is TakeParam, with an environment variable as the default.
func (a *Address) takeSetting(name, variable string) string {
	return cmp.Or(a.TakeParam(name), os.Getenv(variable))
}

func (a *Address) setDialer() (err error) {
	number := func(name string, otherwise int) int {
		n, parseErr := strconv.ParseInt(cmp.Or(a.TakeParam(name), strconv.Itoa(otherwise)), 10, 32)
		if parseErr != nil {
			err = fmt.Errorf("%s must be a whole number", name)
		}
		if n <= 0 {
			return -1 // to libpq, zero is the system's default; package net writes that as a negative number
		}
		return int(n)
	}
	// By default, keep-alives detect a server that has silently disappeared within half a minute.
	dialer := net.Dialer{KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   number("keepalives", 1) > 0,
		Idle:     time.Duration(number("keepalives_idle", 10)) * time.Second,
		Interval: time.Duration(number("keepalives_interval", 5)) * time.Second,
		Count:    number("keepalives_count", 3),
	}}
	if milliseconds := number("tcp_user_timeout", 0); milliseconds > 0 {
		setUserTimeout(&dialer, milliseconds)
	}
	a.config.DialFunc = dialer.DialContext
	return err
}

var tlsVersions = map[string]uint16{
	"": 0, "TLSv1": tls.VersionTLS10, "TLSv1.1": tls.VersionTLS11, "TLSv1.2": tls.VersionTLS12, "TLSv1.3": tls.VersionTLS13,
}

func (a *Address) setTLSVersions() error {
	lowest, lowestOK := tlsVersions[a.takeSetting("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION")]
	highest, highestOK := tlsVersions[a.takeSetting("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION")]
	if !lowestOK || !highestOK {
		return errors.New("ssl_min_protocol_version and ssl_max_protocol_version are TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3")
	}
	for _, way := range slices.Concat(a.servers...) {
		if way.TLSConfig != nil {
			way.TLSConfig.MinVersion, way.TLSConfig.MaxVersion = lowest, highest
		}
	}
	return nil
}
