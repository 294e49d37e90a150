package s3

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/dogged-crawler/dogged/internal/text/human"
)

// isRefusal reports whether a status is one with which S3 rejects credentials. An expired token gets a 400.
func isRefusal(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden
}

// serverError is an error reply, with a message for the user.
type serverError struct {
	response minio.ErrorResponse
	hint     string
}

func (e serverError) Unwrap() error { return e.response }

func (e serverError) Error() string {
	text := strings.TrimSuffix(e.response.Error(), ".")
	if text != e.response.Code {
		text = e.response.Code + ": " + text
	}
	return strings.TrimSuffix(fmt.Sprintf("%.400s; %s", human.Printable(text), e.hint), "; ")
}

// explain adds the way out to an error of minio-go's, where it knows one.
func explain(err error, signer *identity) error {
	if errors.As(err, new(x509.UnknownAuthorityError)) {
		return fmt.Errorf("%w; to trust it, pass --ca-bundle or set AWS_CA_BUNDLE", err)
	}
	response := minio.ToErrorResponse(err)
	if response.StatusCode == 0 {
		return err
	}
	var hint string
	switch code := response.Code; {
	case code == minio.NoSuchBucket:
		hint = "create the bucket"
	case code == "ExpiredToken" || code == "InvalidToken" || code == "TokenRefreshRequired":
		hint = "renew the credentials, AWS_SESSION_TOKEN included"
	case code == "RequestTimeTooSkewed":
		hint = "set this machine's clock"
	case response.StatusCode/100 == 3 || code == minio.AuthorizationHeaderMalformed:
		hint = "check that AWS_REGION and the endpoint are the bucket's"
	case response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusUnauthorized:
	case signer.isAnonymous():
		hint = "no credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
	default:
		hint = "check " + signer.origin + ", and the right to get, list and put objects"
	}
	return serverError{response, hint}
}
