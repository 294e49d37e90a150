package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dogged-crawler/dogged/internal/sys/openfiles"
)

// Limits on fetching the intermediate certificates that a server leaves out.
const (
	maxIssuerFetches   = 5 // for one handshake
	maxIssuerRedirects = 3
	maxIssuerBytes     = 64 << 10
	issuerTimeout      = 15 * time.Second
	issuersCached      = 256
)

// cipherSuites is Go's choice, and the suites with RSA key exchange that Chromium offers too. Go offers those last.
func cipherSuites() []uint16 {
	ids := []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	}
	for _, suite := range tls.CipherSuites() {
		ids = append(ids, suite.ID)
	}
	return ids
}

// tlsPeer is the server in a handshake.
type tlsPeer struct {
	name    string
	private bool // its address is private
	isProxy bool
}

// handshake starts TLS. It closes conn if it fails.
func (c *Client) handshake(ctx context.Context, conn net.Conn, peer tlsPeer) (*tls.Conn, error) {
	config := cmp.Or(c.TLS.Clone(), &tls.Config{})
	config.ServerName, config.NextProtos, config.CipherSuites = peer.name, []string{"h2", "http/1.1"}, cipherSuites()
	config.Renegotiation = tls.RenegotiateFreelyAsClient // crypto/tls refuses a change of certificate
	if peer.isProxy {
		// A proxy gets the usual check, since any certificates that it leaves out could only be fetched through it.
		config.NextProtos = []string{"http/1.1"}
	} else if !config.InsecureSkipVerify {
		// crypto/tls cannot be given more intermediates, so its check is replaced by the same check with them.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if err := c.verify(ctx, state.PeerCertificates, peer, config.RootCAs); err != nil {
				return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
			}
			return nil
		}
	}
	encrypted := tls.Client(conn, config)
	if err := encrypted.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return encrypted, nil
}

// verify checks a server's certificates. If they lead to no root, it fetches the issuers that they name (in the extension
// Authority Information Access), and checks again. A fetched certificate is trusted no more than one that the server sent.
func (c *Client) verify(ctx context.Context, sent []*x509.Certificate, peer tlsPeer, roots *x509.CertPool) error {
	if len(sent) == 0 || peer.name == "" {
		return errors.New("there is no certificate, or no name to check it against")
	}
	options := x509.VerifyOptions{DNSName: peer.name, Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range sent[1:] {
		options.Intermediates.AddCert(certificate)
	}
	known := slices.Clone(sent)
	var tried []string
	var fetchErr error
	for {
		_, err := sent[0].Verify(options)
		if _, noRoot := errors.AsType[x509.UnknownAuthorityError](err); !noRoot {
			return err
		}
		url := nextIssuerURL(known, tried)
		if url == "" || len(tried) == maxIssuerFetches {
			if fetchErr != nil {
				return &issuerError{verify: err, fetch: fetchErr}
			}
			return err
		}
		tried = append(tried, url)
		issuers, err := c.issuersAt(ctx, issuerSource{url, peer.private || c.AllowPrivate})
		if err != nil {
			fetchErr = fmt.Errorf("%.200q: %w", url, err)
		}
		for _, issuer := range issuers {
			options.Intermediates.AddCert(issuer)
		}
		known = append(known, issuers...)
	}
}

// nextIssuerURL returns an issuer's URL that has not been tried, or "". As in Chromium, only http is used: https could
// need another missing certificate.
func nextIssuerURL(known []*x509.Certificate, tried []string) string {
	for _, certificate := range slices.Backward(known) {
		for _, url := range certificate.IssuingCertificateURL {
			if strings.HasPrefix(strings.ToLower(url), "http://") && !slices.Contains(tried, url) {
				return url
			}
		}
	}
	return ""
}

// issuerError means that a certificate leads to no root, and that an issuer which it names could not be fetched.
type issuerError struct{ verify, fetch error }

func (e *issuerError) Error() string {
	return fmt.Sprintf("%v, and its issuer could not be fetched from %v", e.verify, e.fetch)
}

func (e *issuerError) Unwrap() error { return e.fetch }

// temporary reports whether the issuer's server failed in a way that may pass.
func (e *issuerError) temporary() bool {
	if status, ok := errors.AsType[issuerStatusError](e.fetch); ok {
		return status >= 500 || status == http.StatusTooManyRequests
	}
	_, isNetwork := errors.AsType[net.Error](e.fetch)
	_, isPrivate := errors.AsType[*privateError](e.fetch)
	return !isPrivate && (isNetwork || isHangUp(e.fetch))
}

type issuerStatusError int

func (e issuerStatusError) Error() string { return StatusText(int(e)) }

// issuerSource is where a certificate's issuer is published. As with links, only a private host may name a private address.
type issuerSource struct {
	url          string
	mayBePrivate bool
}

func (c *Client) issuersAt(ctx context.Context, source issuerSource) ([]*x509.Certificate, error) {
	return c.issuers.get(ctx, source, func() ([]*x509.Certificate, time.Duration, error) {
		issuers, err := c.fetchIssuers(ctx, source)
		switch {
		case err == nil:
			return issuers, time.Hour, nil
		case openfiles.Exhausted(err):
			return nil, 0, err
		}
		return nil, time.Second, err // long enough for the handshakes that are waiting, and over by the first retry
	})
}

// fetchIssuers goes through the proxies and the private-address guard, but has none of the spider's headers or middleware.
func (c *Client) fetchIssuers(handshake context.Context, source issuerSource) ([]*x509.Certificate, error) {
	route := &route{mayBePrivate: source.mayBePrivate, timeout: issuerTimeout}
	ctx, cancel := route.begin(context.Background()) // the handshake's context has the trace of another request
	defer cancel()
	defer route.end()
	defer context.AfterFunc(handshake, cancel)()
	client := http.Client{Transport: RoundTripFunc(c.send), CheckRedirect: func(r *http.Request, via []*http.Request) error {
		if len(via) > maxIssuerRedirects || r.URL.Scheme != "http" {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.url, nil)
	if err != nil {
		return nil, errors.New("it is not a URL")
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, causeOf(ctx, cmp.Or(errors.Unwrap(err), err)) // the outer error only repeats the URL
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, issuerStatusError(response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxIssuerBytes+1))
	if err != nil {
		return nil, causeOf(ctx, err)
	}
	if len(data) > maxIssuerBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d KiB", maxIssuerBytes>>10)
	}
	return parseIssuers(data)
}

// parseIssuers reads a certificate or a PKCS #7 bundle of them, in DER or PEM.
func parseIssuers(data []byte) ([]*x509.Certificate, error) {
	if block, _ := pem.Decode(data); block != nil {
		data = block.Bytes
	}
	var bundle struct {
		Type   asn1.ObjectIdentifier
		Signed struct {
			Version          int
			Digests, Content asn1.RawValue
			Certificates     asn1.RawValue `asn1:"tag:0"`
		} `asn1:"explicit,tag:0"`
	}
	if _, err := asn1.Unmarshal(data, &bundle); err == nil {
		data = bundle.Signed.Certificates.Bytes
	}
	return x509.ParseCertificates(data)
}
