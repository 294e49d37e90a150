// Package cabundle reads the certificates that a user trusts in addition to the system's.
package cabundle

import (
	"crypto/x509"
	"fmt"
	"os"
)

// Roots returns a new pool of the system's certificates and those in the PEM file at path, which may be empty.
func Roots(path string) (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if path == "" {
		return roots, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the CA bundle: %w", err)
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the CA bundle %s holds no certificate; it must be PEM, in plain ASCII, with -----BEGIN CERTIFICATE-----", path)
	}
	return roots, nil
}
