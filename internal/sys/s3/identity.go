package s3

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/dogged-crawler/dogged/internal/text/human"
)

// identity gives minio-go the credentials of the one source that AWS's chain chose. If that source fails, no other is tried.
//
// The chain ends at the machine's role. If there is no such role either, requests go unsigned, which suits a server that
// asks for no credentials.
type identity struct {
	settings atomic.Pointer[settings]
	// origin names the source in messages.
	origin string
	// machineRole means that nothing else is configured, and unsigned that the machine's role must not be asked for.
	machineRole, unsigned bool
	// noRole means that the metadata service was asked and has no role to give. hadRole means that it once gave one.
	noRole, hadRole atomic.Bool
}

func newIdentity(s *settings, endpointHost string) *identity {
	id := &identity{machineRole: aws.IsCredentialsProvider(s.provider, (*ec2rolecreds.Provider)(nil))}
	id.settings.Store(s)
	// A machine's role is of use only at AWS, unless the user has named a metadata service of their own.
	useful := strings.HasSuffix(strings.TrimSuffix(endpointHost, ".cn"), ".amazonaws.com") ||
		cmp.Or(s.env.EC2IMDSEndpoint, s.profile.EC2IMDSEndpoint) != ""
	id.unsigned = id.machineRole && (!useful || s.env.EC2IMDSClientEnableState == imds.ClientDisabled)
	switch {
	case s.env.Credentials.HasKeys():
		id.origin = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	case s.env.WebIdentityTokenFilePath != "":
		id.origin = "the role in AWS_ROLE_ARN"
	case id.machineRole:
		id.origin = "the machine's role"
	case slices.Equal(s.sources(), []aws.CredentialSource{aws.CredentialSourceHTTP}):
		id.origin = "the container's role"
	default:
		id.origin = fmt.Sprintf("the AWS profile %q", s.profile.Profile)
	}
	return id
}

func (id *identity) isAnonymous() bool { return id.unsigned || id.noRole.Load() }

// refresh is called when S3 has refused a request. It reads the settings again, since another program may have renewed the
// keys in ~/.aws/credentials, but never moves to another source.
func (id *identity) refresh() {
	old := id.settings.Load()
	if s, err := loadSettings(old.caBundle); err == nil && slices.Equal(s.sources(), old.sources()) {
		id.settings.Store(s)
	}
	id.noRole.Store(false)
}

// IsExpired is always true, so that minio-go asks for each request. The SDK has a cache of its own.
func (*identity) IsExpired() bool { return true }

func (id *identity) Retrieve() (credentials.Value, error) { return id.RetrieveWithCredContext(nil) }

func (id *identity) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	anonymous := credentials.Value{SignerType: credentials.SignatureAnonymous}
	if id.isAnonymous() {
		return anonymous, nil
	}
	keys, err := id.settings.Load().provider.Retrieve(context.Background()) // each source has its own time limit
	switch {
	case err == nil:
		id.hadRole.Store(id.machineRole)
		return credentials.Value{
			AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken,
			SignerType: credentials.SignatureV4,
		}, nil
	case id.machineRole && !id.hadRole.Load() && meansNoRole(err):
		id.noRole.Store(true)
		return anonymous, nil
	}
	return credentials.Value{}, id.explain(err)
}

// meansNoRole reports whether an error says that there is no metadata service, or that the machine has no role.
func meansNoRole(err error) bool {
	if errors.As(err, new(*smithyhttp.RequestSendError)) || errors.Is(err, context.DeadlineExceeded) {
		return true
	}
	response, ok := errors.AsType[*smithyhttp.ResponseError](err)
	return ok && response.HTTPStatusCode() == http.StatusNotFound
}

func (id *identity) explain(err error) error {
	cause := fmt.Sprintf("%.600s", human.Printable(err.Error()))
	if process, ok := errors.AsType[*processcreds.ProviderError](err); ok && quotesOutput(process.Err) {
		cause = "its credential_process printed something other than the JSON that AWS specifies"
	}
	sources := id.settings.Load().sources()
	if slices.Contains(sources, aws.CredentialSourceSSO) || slices.Contains(sources, aws.CredentialSourceSSOLegacy) {
		cause += "; if the login has expired, run `aws sso login`"
	}
	return fmt.Errorf("no credentials from %s: %s", id.origin, cause)
}

// quotesOutput reports whether a credential_process failed by printing what cannot be parsed. The SDK's message then quotes
// the output, secret key included.
func quotesOutput(err error) bool {
	return errors.As(err, new(*json.SyntaxError)) || errors.As(err, new(*json.UnmarshalTypeError)) ||
		errors.As(err, new(*time.ParseError))
}
