// Package certs issues the webhook's certificate from a CA of its own, renews both, and publishes the CA bundle.
package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"slices"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// DefaultLifetime is that of a serving certificate.
const DefaultLifetime = 365 * 24 * time.Hour

const (
	caName = "headroom-ca"
	// A CA lives this many times as long as a serving certificate.
	caLifetimes = 4
	// Certificates start this long ago, for clocks that differ.
	backdate = 5 * time.Minute
)

// The keys of the Secret.
const (
	bundleKey = "ca.crt" // every CA that is still valid, the newest first
	caKeyKey  = "ca.key" // of the newest
	leafKey   = "tls.crt"
	keyKey    = "tls.key"
)

// material is the data of the Secret.
type material map[string][]byte

func (m material) leaf() (*tls.Certificate, error) {
	pair, err := tls.X509KeyPair(m[leafKey], m[keyKey])
	return &pair, err
}

// given reports a certificate that someone else put there.
func (m material) given() bool {
	leaf, err := m.leaf()
	return err == nil && leaf.Leaf.Issuer.CommonName != caName
}

// renewed returns the material that should be in use now, which is m itself if that needs no change.
//
// A new CA first only joins the bundle. It signs once every API server has had time to trust it, and the old CA
// stays in the bundle until it expires. So there is no moment at which a served certificate is not trusted.
func (m material) renewed(hosts []string, lifetime time.Duration, now time.Time) (material, error) {
	next := material{bundleKey: m[bundleKey], caKeyKey: m[caKeyKey], leafKey: m[leafKey], keyKey: m[keyKey]}
	ca, err := tls.X509KeyPair(next[bundleKey], next[caKeyKey])
	if err != nil || ca.Leaf.NotAfter.Sub(now) < lifetime {
		template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign, Subject: pkix.Name{CommonName: caName}}
		var issued []byte
		if issued, next[caKeyKey], err = issue(template, nil, now, caLifetimes*lifetime); err != nil {
			return nil, err
		}
		next[bundleKey] = slices.Concat(issued, next[bundleKey])
		if ca, err = tls.X509KeyPair(issued, next[caKeyKey]); err != nil {
			return nil, err
		}
	}
	next[bundleKey] = unexpired(next[bundleKey], now)

	leaf, err := next.leaf()
	usable := err == nil && trusted(leaf.Leaf, next[bundleKey], hosts, now)
	caIsKnown := now.Sub(ca.Leaf.NotBefore.Add(backdate)) >= min(lifetime/4, time.Hour)
	if !usable || caIsKnown && (leaf.Leaf.NotAfter.Sub(now) < lifetime/2 || leaf.Leaf.CheckSignatureFrom(ca.Leaf) != nil) {
		next[leafKey], next[keyKey], err = issue(servingTemplate(hosts), &ca, now, lifetime)
	}
	return next, err
}

func trusted(leaf *x509.Certificate, bundle []byte, hosts []string, now time.Time) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: now})
	return err == nil && !slices.ContainsFunc(hosts, func(host string) bool { return leaf.VerifyHostname(host) != nil })
}

// unexpired returns the part of a bundle that is still valid.
func unexpired(bundle []byte, now time.Time) []byte {
	var kept []byte
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		if ca, err := x509.ParseCertificate(block.Bytes); err == nil && ca.NotAfter.After(now) {
			kept = append(kept, pem.EncodeToMemory(block)...)
		}
	}
	return kept
}

func servingTemplate(hosts []string) *x509.Certificate {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "headroom"}, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return template
}

// issue makes a key and its certificate, in PEM. With no signer it signs itself.
func issue(template *x509.Certificate, signer *tls.Certificate, now time.Time, lifetime time.Duration) (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template.NotBefore, template.NotAfter = now.Add(-backdate), now.Add(lifetime)
	parent, parentKey := template, crypto.PrivateKey(private)
	if signer != nil {
		parent, parentKey = signer.Leaf, signer.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, private.Public(), parentKey)
	if err != nil {
		return nil, nil, err
	}
	key, err = keyutil.MarshalPrivateKeyToPEM(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), key, err
}

// SelfSigned returns a certificate for loopback, for a webhook that has no cluster.
func SelfSigned() (*tls.Certificate, error) {
	m, err := material{}.renewed([]string{"localhost", "127.0.0.1", "::1"}, DefaultLifetime, time.Now())
	if err != nil {
		return nil, err
	}
	return m.leaf()
}
