package size

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/tidwall/gjson"

	"headroom/internal/engine"
)

// Week is how much data a size should rest on: load has a weekly rhythm.
const Week = 7 * 24 * time.Hour

// ErrNoData marks an answer that has nothing on the pods that were asked about.
var ErrNoData = errors.New("no data")

// Source says where to measure. The server must scrape cAdvisor, and may scrape kube-state-metrics.
type Source struct {
	URL     string
	Headers http.Header
	// What every series must have, such as the name of one cluster among several.
	Labels map[string]string
	Window time.Duration
	// For each request.
	Timeout time.Duration
}

// Prometheus is a server that has answered. Every query looks back from the same moment.
type Prometheus struct {
	source  Source
	address *url.URL
	headers http.Header
	api     v1.API
	at      time.Time
}

// Connect tries the server with a query that costs it nothing, so that one which hangs is given up on early.
func Connect(ctx context.Context, source Source) (*Prometheus, error) {
	const firstAnswer = 10 * time.Second
	address, err := url.Parse(source.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("--prometheus must be a URL such as http://localhost:9090")
	}
	p := &Prometheus{source: source, address: address, headers: http.Header{}, at: time.Now().Truncate(time.Millisecond)}
	if err := p.authorize(); err != nil {
		return nil, err
	}
	// Thanos and VictoriaMetrics are asked to fail rather than answer in part. Other servers pass over these.
	endpoint, parameters := *address, address.Query()
	parameters.Set("partial_response", "false")
	parameters.Set("deny_partial_response", "1")
	endpoint.User, endpoint.RawQuery = nil, parameters.Encode()
	plain, err := api.NewClient(api.Config{Address: endpoint.String(), Client: &http.Client{Transport: api.DefaultRoundTripper, CheckRedirect: p.mayFollow}})
	if err != nil {
		return nil, err
	}
	p.api = v1.NewAPI(client{plain, p.headers})
	p.source.Timeout = min(source.Timeout, firstAnswer)
	_, err = p.vector(ctx, "vector(1)")
	p.source.Timeout = source.Timeout
	return p, err
}

func (p *Prometheus) authorize() error {
	maps.Copy(p.headers, p.source.Headers)
	user := p.address.User
	if user == nil {
		return nil
	} else if p.headers.Get("Authorization") != "" {
		return errors.New("the URL has a user, and a token or an Authorization header is given too; keep one")
	}
	password, _ := user.Password()
	p.headers.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	return nil
}

// mayFollow is stricter than net/http, which hands all but a few headers to any host, and those few to any port.
func (p *Prometheus) mayFollow(next *http.Request, earlier []*http.Request) error {
	const most = 10
	switch target := next.URL.Scheme + "://" + next.URL.Host; {
	case len(p.headers) > 0 && (next.URL.Scheme != p.address.Scheme || next.URL.Host != p.address.Host):
		return fmt.Errorf("it redirects to %s, where your credentials and headers are not sent; if that is your Prometheus, pass its URL", target)
	case next.Method != earlier[0].Method || len(earlier) >= most:
		return fmt.Errorf("it redirects to a page at %s; check the URL, or pass a token if that is a login", target)
	}
	return nil
}

// client adds the headers, and names the failures that come from no Prometheus.
type client struct {
	api.Client
	headers http.Header
}

var errPartial = errors.New("its answer is partial, and could miss a peak")

func (c client) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	maps.Copy(request.Header, c.headers)
	request.Host = cmp.Or(c.headers.Get("Host"), request.Host)
	response, body, err := c.Client.Do(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	switch code := response.StatusCode; {
	case request.Method == http.MethodPost && slices.Contains([]int{http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented}, code):
		return response, body, nil // it is tried again with GET
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		err = fmt.Errorf("it refused the login (HTTP %d); check the token, the headers, or the user and password", code)
	case code == http.StatusPartialContent || gjson.GetBytes(body, "isPartial").Bool():
		err = errPartial
	case code/100 != 2 && gjson.GetBytes(body, "errorType").Exists():
		err = fmt.Errorf("the query failed (HTTP %d): %s", code, gjson.GetBytes(body, "error").Str)
	case code/100 == 5 || code == http.StatusTooManyRequests:
		err = fmt.Errorf("it failed with HTTP %d", code)
	case code/100 != 2 || !slices.Contains([]string{"success", "error"}, gjson.GetBytes(body, "status").Str):
		err = fmt.Errorf("its answer (HTTP %d, %d bytes) is not that of Prometheus' API; check the URL and its path, which ends before /api/v1", code, len(body))
	}
	if err != nil {
		return nil, nil, err
	}
	return response, body, nil
}

// ask makes one request. A warning is an error, since it is how a server tells of data that it could not reach.
func (p *Prometheus) ask(ctx context.Context, request func(context.Context) (v1.Warnings, error)) error {
	ctx, cancel := context.WithTimeout(ctx, p.source.Timeout)
	defer cancel()
	warnings, err := request(ctx)
	// Some versions put remarks on a query's style among the warnings.
	warnings = slices.DeleteFunc(warnings, func(text string) bool { return strings.HasPrefix(text, "PromQL info:") })
	failed, hasURL := errors.AsType[*url.Error](err)
	switch {
	case err == nil && len(warnings) == 0:
		return nil
	case err == nil:
		err = fmt.Errorf("%w: it warns: %s", errPartial, strings.Join(warnings, "; "))
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("it did not answer within %s", p.source.Timeout)
	case hasURL:
		err = failed.Err // the URL may hold credentials
	}
	return fmt.Errorf("asking Prometheus at %s: %.600s", p.address.Host, engine.OneLine(p.conceal(err.Error())))
}

var errShape = errors.New("its answer has no result of the kind that was asked for")

func (p *Prometheus) vector(ctx context.Context, query string) (result model.Vector, err error) {
	err = p.ask(ctx, func(ctx context.Context) (v1.Warnings, error) {
		value, warnings, _, err := p.api.Query(ctx, query, p.at)
		return warnings, cmp.Or(err, assign(&result, value))
	})
	return result, err
}

func (p *Prometheus) matrix(ctx context.Context, query string, steps v1.Range) (result model.Matrix, err error) {
	err = p.ask(ctx, func(ctx context.Context) (v1.Warnings, error) {
		value, warnings, _, err := p.api.QueryRange(ctx, query, steps)
		return warnings, cmp.Or(err, assign(&result, value))
	})
	return result, err
}

// series lists labels from the server's index, which reads no sample.
func (p *Prometheus) series(ctx context.Context, selectors ...string) (result []model.LabelSet, err error) {
	err = p.ask(ctx, func(ctx context.Context) (warnings v1.Warnings, err error) {
		result, warnings, _, err = p.api.Series(ctx, selectors, p.at.Add(-p.source.Window), p.at)
		return warnings, err
	})
	return result, err
}

func assign[T model.Value](result *T, value model.Value) error {
	var fits bool
	if *result, fits = value.(T); !fits {
		return errShape
	}
	return nil
}
