package object

import (
	"math/big"
	"strings"

	"headroom/internal/capacity"
)

// Sizing is what the annotations say of one container.
type Sizing struct {
	capacity.Formula           // Threads is 0 and PerThread nil where absent
	Readiness, Liveness string // what each probe depends on: self, shared or ""
	Faulty              bool   // a part of the formula has a bad value, so there is no formula
	// Where each was declared.
	ThreadsField, PerThreadField string

	parts []source // those that mean nothing without per-thread-mib or a heap
}

func (z *Sizing) lean() *Sizing {
	if z == nil {
		return nil
	}
	lean := *z
	lean.parts, lean.ThreadsField, lean.PerThreadField = nil, shared(z.ThreadsField), shared(z.PerThreadField)
	return commonSizings.share(z.Threads, &lean)
}

func (z *Sizing) read(s source) (valid bool) {
	switch s.name {
	case probeName:
		return z.readProbes(s.value)
	case perThreadName:
		z.PerThread, valid = parseMiB(s.value)
		valid, z.PerThreadField = valid && z.PerThread.Sign() > 0, s.field()
	case threadsName:
		z.Threads, valid = parseWhole(s.value)
		valid, z.ThreadsField = valid && z.Threads > 0, s.field()
	case baseName:
		z.Base, valid = parseMiB(s.value)
	case bufferName:
		z.Buffer, valid = parseMiB(s.value)
	}
	if valid && s.name != perThreadName {
		z.parts = append(z.parts, s)
	}
	z.Faulty = z.Faulty || !valid
	return valid
}

// readProbes takes one value for both probes, or a list such as liveness=self, readiness=shared.
func (z *Sizing) readProbes(text string) (valid bool) {
	if text == "self" || text == "shared" {
		z.Readiness, z.Liveness = text, text
		return true
	}
	values := map[string]string{}
	for _, entry := range splitList(text) {
		probe, value, _ := strings.Cut(entry, "=")
		probe, value = strings.TrimSpace(probe), strings.TrimSpace(value)
		if probe != "readiness" && probe != "liveness" || value != "self" && value != "shared" || values[probe] != "" {
			return false
		}
		values[probe] = value
	}
	z.Readiness, z.Liveness = values["readiness"], values["liveness"]
	return len(values) > 0
}

func parseMiB(text string) (*big.Rat, bool) {
	value, ok := capacity.SharedDecimal(text)
	return value, ok && capacity.Ceil(value) < 1<<31
}
