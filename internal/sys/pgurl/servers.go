package pgurl

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// findServers groups pgconn's ways to connect by host, and applies hostaddr, which lists an IP address for each host. As
// in libpq, the connection goes to the address, and the host's name serves for the certificate and ~/.pgpass.
func (a *Address) findServers(text, hostaddr string) error {
	for ways := waysOf(a.config); len(ways) > 0; {
		n := 1
		if !isSocket(ways[0]) {
			alone, err := parseWithHost(text, ways[0].Host, ways[0].Port)
			if err != nil {
				return err
			}
			n = min(len(waysOf(alone)), len(ways))
		}
		a.servers, ways = append(a.servers, ways[:n]), ways[n:]
	}
	if hostaddr == "" {
		return nil
	}
	addresses := strings.Split(hostaddr, ",")
	if first := a.servers[0][0]; len(a.servers) == 1 && (isSocket(first) || first.Host == "localhost") { // the default host
		a.servers = slices.Repeat(a.servers, len(addresses))
	}
	if len(addresses) != len(a.servers) {
		return fmt.Errorf("hostaddr must have an address for each host, but has %d for %d", len(addresses), len(a.servers))
	}
	for i, address := range addresses {
		if address == "" {
			continue
		}
		if _, err := netip.ParseAddr(address); err != nil {
			return fmt.Errorf("hostaddr takes IP addresses, and %q is not one", address)
		}
		server := *a.servers[i][0]
		if isSocket(&server) {
			server.Host = address
		}
		config, err := parseWithHost(text, server.Host, server.Port)
		if err != nil {
			return err
		}
		if i == 0 {
			a.config.Password = config.Password
		}
		a.servers[i] = waysOf(config)
		for _, way := range a.servers[i] {
			way.Host = address
		}
	}
	return nil
}

// parseWithHost parses a URL as if it named only the given server.
func parseWithHost(text, host string, port uint16) (*pgconn.Config, error) {
	separator := "?"
	if text = strings.TrimRight(text, "?&"); strings.Contains(text, "?") {
		separator = "&"
	}
	config, err := pgconn.ParseConfig(fmt.Sprintf("%s%shost=%s&port=%d", text, separator, url.PathEscape(host), port))
	if err != nil { // pgconn's error quotes the URL
		return nil, errors.New("its TLS settings cannot be used; check sslmode and the files that they name")
	}
	return config, nil
}

func waysOf(c *pgconn.Config) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: c.Host, Port: c.Port, TLSConfig: c.TLSConfig}}, c.Fallbacks...)
}

func isSocket(way *pgconn.FallbackConfig) bool {
	network, _ := pgconn.NetworkAddress(way.Host, way.Port)
	return network == "unix"
}
