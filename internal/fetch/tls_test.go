package fetch

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/testkit/need"
	"github.com/dogged-crawler/dogged/internal/testkit/testnet"
)

func startTLSServer(t *testing.T, config *tls.Config, http2 bool) *httptest.Server {
	t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Proto)
	}))
	server.TLS, server.EnableHTTP2, server.Config.ErrorLog = config, http2, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

func trustingOnly(root *x509.Certificate) *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(root)
	return &tls.Config{RootCAs: roots}
}

func TestRSAKeyExchange(t *testing.T) {
	for _, suite := range []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_CBC_SHA} {
		server := startTLSServer(t, &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{suite}}, false)
		var used uint16
		look := func(next http.RoundTripper) http.RoundTripper {
			return RoundTripFunc(func(r *http.Request) (*http.Response, error) {
				response, err := next.RoundTrip(r)
				if err == nil {
					used = response.TLS.CipherSuite
				}
				return response, err
			})
		}
		config := Config{TLS: trustingOnly(server.Certificate()), Middleware: []Middleware{look}}
		if r := get(t, config, server.URL+"/", true); r.Err != nil || used != suite {
			t.Errorf("%s: got %v, with %s", tls.CipherSuiteName(suite), r.Err, tls.CipherSuiteName(used))
		}
	}
}

type testCertificate struct {
	*x509.Certificate
	key *ecdsa.PrivateKey
}

// issueCertificate makes a certificate for site.test, or a CA's. With no issuer, it signs itself.
func issueCertificate(t *testing.T, name string, issuer *testCertificate, change func(*x509.Certificate)) *testCertificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		BasicConstraintsValid: true, IsCA: name != "leaf", DNSNames: []string{"site.test"},
	}
	if change != nil {
		change(template)
	}
	if issuer == nil {
		issuer = &testCertificate{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Certificate, key.Public(), issuer.key)
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	return &testCertificate{certificate, key}
}

// disguisedNetwork is a network in memory, whose port 443 leads to a test's server on loopback, under the address of
// site.test.
type disguisedNetwork struct {
	testnet.Network
	server string
}

func (n *disguisedNetwork) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if !strings.HasSuffix(address, ":443") {
		return n.Network.DialContext(ctx, network, address)
	}
	addrs, _ := n.LookupNetIP(ctx, "ip", "site.test")
	conn, err := net.Dial("tcp", n.server)
	return disguisedConn{conn, net.TCPAddrFromAddrPort(netip.AddrPortFrom(addrs[0], 443))}, err
}

type disguisedConn struct {
	net.Conn
	remote net.Addr
}

func (c disguisedConn) RemoteAddr() net.Addr { return c.remote }

func inPKCS7(der []byte) []byte {
	wrap := func(class, tag int, parts ...[]byte) []byte {
		value := asn1.RawValue{Class: class, Tag: tag, IsCompound: true}
		for _, part := range parts {
			value.Bytes = append(value.Bytes, part...)
		}
		out, _ := asn1.Marshal(value)
		return out
	}
	signedData, _ := asn1.Marshal(asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 2})
	data, _ := asn1.Marshal(asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 7, 1})
	version, none := []byte{asn1.TagInteger, 1, 1}, wrap(0, asn1.TagSet)
	certificates := wrap(asn1.ClassContextSpecific, 0, der)
	signed := wrap(0, asn1.TagSequence, version, none, wrap(0, asn1.TagSequence, data), certificates, none)
	return wrap(0, asn1.TagSequence, signedData, wrap(asn1.ClassContextSpecific, 0, signed))
}

func TestAMissingIntermediateIsFetchedAndVerified(t *testing.T) {
	at := func(urls ...string) func(*x509.Certificate) {
		return func(c *x509.Certificate) { c.IssuingCertificateURL = urls }
	}
	root := issueCertificate(t, "root", nil, nil)
	middle := issueCertificate(t, "middle", root, nil)
	lower := issueCertificate(t, "lower", middle, at("http://ca.test/middle"))
	ownRoot := issueCertificate(t, "root", nil, nil)
	notCA := issueCertificate(t, "no CA", root, func(c *x509.Certificate) { c.IsCA = false })
	files := map[string][]byte{
		"/middle": middle.Raw, "/lower": lower.Raw, "/own-root": ownRoot.Raw, "/no-ca": notCA.Raw, "/p7c": inPKCS7(middle.Raw),
		"/pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: middle.Raw}), "/huge": make([]byte, 65<<10),
	}
	const public, private = "203.0.113.1", "10.0.0.1"
	for name, c := range map[string]struct {
		site      string
		issuer    *testCertificate
		change    func(*x509.Certificate)
		fetches   int32
		reason    string // part of the error, if it fails
		temporary bool
	}{
		"DER":                   {public, middle, at("http://ca.test/middle"), 1, "", false},
		"PEM":                   {public, middle, at("ldap://ca.test/", "http://ca.test/pem"), 1, "", false},
		"PKCS #7":               {public, middle, at("http://ca.test/p7c"), 1, "", false},
		"two are missing":       {public, lower, at("http://ca.test/lower"), 2, "", false},
		"none is missing":       {public, root, at("http://ca.test/middle"), 0, "", false},
		"private from private":  {private, middle, at("http://inner.test/middle"), 1, "", false},
		"private from public":   {public, middle, at("http://inner.test/middle"), 0, "--allow-private", false},
		"redirected to private": {public, middle, at("http://ca.test/inward"), 1, "--allow-private", false},
		"a root of its own":     {public, ownRoot, at("http://ca.test/own-root"), 1, "unknown authority", false},
		"the wrong issuer":      {public, lower, at("http://ca.test/middle"), 1, "unknown authority", false},
		"not a CA":              {public, notCA, at("http://ca.test/no-ca"), 1, "unknown authority", false},
		"too large":             {public, middle, at("http://ca.test/huge"), 1, "64 KiB", false},
		"the CA is down":        {public, middle, at("http://ca.test/down"), 1, "503", true},
		"too many URLs": {public, middle, func(c *x509.Certificate) {
			for _, letter := range "abcdefgh" {
				c.IssuingCertificateURL = append(c.IssuingCertificateURL, "http://ca.test/"+string(letter))
			}
		}, maxIssuerFetches, "404", false},
		"another name": {public, root, func(c *x509.Certificate) { c.DNSNames = []string{"b.test"} }, 0, "not site.test", false},
		"expired":      {public, root, func(c *x509.Certificate) { c.NotAfter = c.NotBefore }, 0, "expired", false},
		"for clients only": {public, root, func(c *x509.Certificate) {
			c.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
		}, 0, "key usage", false},
	} {
		t.Run(name, func(t *testing.T) {
			leaf := issueCertificate(t, "leaf", c.issuer, c.change)
			certificates := []tls.Certificate{{Certificate: [][]byte{leaf.Raw}, PrivateKey: leaf.key}}
			server := startTLSServer(t, &tls.Config{Certificates: certificates}, true)
			network := &disguisedNetwork{server: server.Listener.Addr().String()}
			network.Name("site.test", c.site)
			network.Name("ca.test", "203.0.113.2")
			network.Name("inner.test", "10.0.0.2")
			var fetches atomic.Int32
			ca := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				fetches.Add(1)
				switch file := files[r.URL.Path]; {
				case r.URL.Path == "/inward":
					http.Redirect(w, r, "http://inner.test/middle", http.StatusFound)
				case r.URL.Path == "/down":
					w.WriteHeader(http.StatusServiceUnavailable)
				case file == nil:
					http.NotFound(w, r)
				default:
					_, _ = w.Write(file)
				}
			})
			defer network.Serve("203.0.113.2:80", ca)()
			defer network.Serve("10.0.0.2:80", ca)()
			client := New(Config{Timeout: time.Minute, MaxBody: 100, Network: network, TLS: trustingOnly(root.Certificate)})
			defer client.Close()
			call := Call{Request: &crawl.Request{URL: "https://site.test/", Method: http.MethodGet, Private: true}}
			err := client.Do(t.Context(), call).Err
			if c.reason == "" && err == nil { // a second handshake finds the issuer in the cache
				client.Close()
				err = client.Do(t.Context(), call).Err
			}
			if (err == nil) != (c.reason == "") || fetches.Load() != c.fetches || err != nil &&
				(err.Category != crawl.TLS || err.Temporary != c.temporary || !strings.Contains(err.Reason, c.reason)) {
				t.Errorf("got %#v after %d fetches", err, fetches.Load())
			}
		})
	}
}

// Go's server cannot renegotiate, so this uses OpenSSL's, which does when it is given the line "r".
func TestAServerThatRenegotiates(t *testing.T) {
	openssl := need.Program(t, "openssl")
	certificate := issueCertificate(t, "leaf", nil, func(c *x509.Certificate) { c.IPAddresses = []net.IP{{127, 0, 0, 1}} })
	key, _ := x509.MarshalPKCS8PrivateKey(certificate.key)
	file := filepath.Join(t.TempDir(), "server.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(file, both, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	server := exec.CommandContext(ctx, openssl, "s_server",
		"-accept", "127.0.0.1:0", "-cert", file, "-tls1_2", "-msg", "-naccept", "1")
	stdin, _ := server.StdinPipe()
	stdout, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	lines := bufio.NewScanner(stdout)
	await := func(start, end string) string {
		for lines.Scan() {
			if rest, ok := strings.CutPrefix(lines.Text(), start); ok && strings.HasSuffix(rest, end) {
				return rest
			}
		}
		t.Fatalf("OpenSSL did not print %s…%s", start, end)
		return ""
	}
	url, result := "https://"+await("ACCEPT ", "")+"/", make(chan Result, 1)
	go func() { result <- get(t, Config{TLS: trustingOnly(certificate.Certificate)}, url, true) }()
	await("GET /", "")
	_, _ = io.WriteString(stdin, "r\n")
	await(">>>", "Finished")
	_, _ = io.WriteString(stdin, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello")
	if r := <-result; r.Err != nil || string(r.Response.Body) != "hello" {
		t.Errorf("got %+v", r)
	}
}
