package rig

import (
	"io"
	"net"
	"slices"
	"sync"
)

// Forwarder stands in for a Service: it hands each new connection to the next of its backends.
type Forwarder struct {
	net.Listener
	mu       sync.Mutex
	backends []string
	next     int
}

// StartForwarder listens on loopback.
func StartForwarder() (*Forwarder, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	f := &Forwarder{Listener: listener}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go f.forward(connection)
		}
	}()
	return f, nil
}

// Add starts sending new connections to a backend.
func (f *Forwarder) Add(address string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.backends = append(f.backends, address)
}

// Remove stops that. As with a Service, connections that are open stay so.
func (f *Forwarder) Remove(address string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.backends = slices.DeleteFunc(f.backends, func(backend string) bool { return backend == address })
}

func (f *Forwarder) pick() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.next++; len(f.backends) == 0 {
		return ""
	}
	return f.backends[f.next%len(f.backends)]
}

func (f *Forwarder) forward(client net.Conn) {
	defer client.Close()
	backend, err := net.Dial("tcp", f.pick())
	if err != nil {
		return
	}
	// Either copy ends when a side hangs up, and closing both ends the other.
	go func() { _, _ = io.Copy(backend, client); _ = backend.Close() }()
	_, _ = io.Copy(client, backend)
}
