package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"github.com/dogged-crawler/dogged/internal/sys/cabundle"
)

// settings is what AWS's SDK makes of the environment and the files in ~/.aws.
type settings struct {
	env      config.EnvConfig
	profile  config.SharedConfig
	provider aws.CredentialsProvider
	caBundle string
	// roots has the system's certificates, those of caBundle, and those of AWS_CA_BUNDLE or the profile's ca_bundle.
	roots *x509.CertPool
}

// loadSettings sends nothing. It refuses the mistakes that the SDK would pass over on its way to another identity.
func loadSettings(caBundle string) (_ *settings, err error) {
	s := &settings{caBundle: caBundle}
	if s.roots, err = cabundle.Roots(caBundle); err != nil {
		return nil, err
	}
	if s.env, err = config.NewEnvConfig(); err != nil {
		return nil, fmt.Errorf("the AWS settings: %w", err)
	}
	hasKeys := s.env.Credentials.HasKeys()
	if !hasKeys && cmp.Or(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")) != "" {
		return nil, errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set; set both, or neither")
	}
	err = s.resolve()
	if err != nil && hasKeys && os.Getenv("AWS_PROFILE") == "" { // a default profile that is not used need not be valid
		err = s.resolve(config.WithSharedConfigFiles([]string{}), config.WithSharedCredentialsFiles([]string{}))
	}
	_, missing := errors.AsType[config.SharedConfigProfileNotExistError](err)
	switch name := s.env.SharedConfigProfile; {
	case missing && !errors.As(err, new(config.SharedConfigAssumeRoleError)),
		err == nil && !hasKeys && name != "" && s.profile.Profile == "": // the SDK overlooks a wrong AWS_DEFAULT_PROFILE
		return nil, fmt.Errorf("there is no AWS profile %q; check AWS_PROFILE against ~/.aws/config and ~/.aws/credentials", name)
	case errors.As(err, new(config.AssumeRoleTokenProviderNotSetError)):
		return nil, errors.New("the AWS profile needs an MFA code, which dogged cannot ask for; " +
			"set the variables that `aws configure export-credentials --format env` prints")
	case err != nil:
		return nil, fmt.Errorf("the AWS settings: %w", err)
	}
	return s, nil
}

func (s *settings) resolve(options ...func(*config.LoadOptions) error) error {
	// The SDK adds its own CA bundle to the pool that it finds in this client.
	client := awshttp.NewBuildableClient().WithTimeout(idleTimeout).WithTransportOptions(func(t *http.Transport) {
		t.TLSClientConfig, t.DisableKeepAlives = &tls.Config{RootCAs: s.roots}, true
	})
	resolved, err := config.LoadDefaultConfig(context.Background(), append(options,
		config.WithHTTPClient(client), config.WithLogger(logging.Nop{}),
		config.WithDefaultRegion("us-east-1"),           // STS must have a region
		config.WithDefaultsMode(aws.DefaultsModeLegacy), // the mode "auto" would ask the metadata service at once
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }),
	)...)
	for _, source := range resolved.ConfigSources {
		if profile, ok := source.(config.SharedConfig); ok {
			s.profile = profile
		}
	}
	s.provider = resolved.Credentials
	return err
}

// profileEndpoint returns the profile's endpoint_url, unless the credentials are not the profile's.
func (s *settings) profileEndpoint() string {
	if s.env.Credentials.HasKeys() || s.env.WebIdentityTokenFilePath != "" ||
		aws.ToBool(cmp.Or(s.env.IgnoreConfiguredEndpoints, s.profile.IgnoreConfiguredEndpoints)) {
		return ""
	}
	forS3, _, _ := s.profile.GetServiceBaseEndpoint(context.Background(), "S3") // it only looks in a map
	return cmp.Or(forS3, s.profile.BaseEndpoint)
}

// sources returns the links of AWS's chain that give the credentials, such as a profile and then a role.
func (s *settings) sources() []aws.CredentialSource {
	if provider, ok := s.provider.(aws.CredentialProviderSource); ok {
		return provider.ProviderSources()
	}
	return nil
}
