// Package capacity is headroom's arithmetic: memory need, peak pods, scale-up and overlap. It knows no objects.
package capacity

import (
	"math/big"
	"strconv"
	"strings"
	"sync"
)

// MiB is the number of bytes in a mebibyte.
const MiB = 1 << 20

// Formula is base + threads x per-thread + buffer, in MiB.
type Formula struct {
	Threads   int64
	PerThread *big.Rat
	Base      *big.Rat // nil is 0
	Buffer    *big.Rat // nil is a share of the rest, which each method is given as a fraction
}

// Need returns the need, rounded up to a whole MiB, and the buffer that it includes.
func (f Formula) Need(bufferShare *big.Rat) (need int64, buffer *big.Rat) {
	total := new(big.Rat).SetInt64(f.Threads)
	total.Mul(total, f.PerThread)
	if f.Base != nil {
		total.Add(total, f.Base)
	}
	if buffer = f.Buffer; buffer == nil {
		buffer = new(big.Rat).Mul(total, bufferShare)
	}
	return Ceil(total.Add(total, buffer)), buffer
}

// ThreadsWithin returns the most threads whose need fits a limit given in bytes.
func (f Formula) ThreadsWithin(limit int64, bufferShare *big.Rat) int64 {
	room := new(big.Rat).SetInt64(limit / MiB)
	if f.Buffer == nil {
		room.Quo(room, onePlus(bufferShare))
	} else {
		room.Sub(room, f.Buffer)
	}
	if f.Base != nil {
		room.Sub(room, f.Base)
	}
	if room.Sign() <= 0 {
		return 0
	}
	room.Quo(room, f.PerThread)
	return saturate(new(big.Int).Quo(room.Num(), room.Denom()))
}

// LimitWithShare returns the smallest limit, in MiB, that holds the need, some more MiB, and a heap that takes a share
// of that same limit. There is none where the share and its buffer take it all.
func (f Formula) LimitWithShare(share *big.Rat, more int64, bufferShare *big.Rat) (int64, bool) {
	if f.Buffer == nil {
		share = new(big.Rat).Mul(share, onePlus(bufferShare))
	}
	left := new(big.Rat).Sub(big.NewRat(1, 1), share)
	if left.Sign() <= 0 {
		return 0, false
	}
	need, _ := f.Need(bufferShare)
	return Ceil(left.Quo(new(big.Rat).SetInt64(need+more), left)), true
}

func onePlus(share *big.Rat) *big.Rat { return new(big.Rat).Add(big.NewRat(1, 1), share) }

// Ceil rounds a number that is not negative up to a whole one.
func Ceil(r *big.Rat) int64 {
	if r.IsInt() {
		return saturate(r.Num())
	}
	whole, rest := new(big.Int).QuoRem(r.Num(), r.Denom(), new(big.Int))
	return min(saturate(whole)+int64(rest.Sign()), Most)
}

func saturate(n *big.Int) int64 {
	if !n.IsInt64() {
		return Most
	}
	return min(n.Int64(), Most)
}

// ParseDecimal reads plain decimal notation, such as 24 or 1.057: no sign, exponent or unit.
func ParseDecimal(text string) (*big.Rat, bool) {
	const longest = 32
	whole, fraction, _ := strings.Cut(text, ".")
	if len(text) > longest || whole+fraction == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// The short decimals, which are few, and which thousands of workloads repeat.
var shortDecimals sync.Map

// SharedDecimal is ParseDecimal for a figure that is kept. The result must not be changed.
func SharedDecimal(text string) (*big.Rat, bool) {
	const short = 4
	if known, found := shortDecimals.Load(text); found {
		return known.(*big.Rat), true
	}
	value, ok := ParseDecimal(text)
	if ok && len(text) <= short {
		shortDecimals.Store(strings.Clone(text), value)
	}
	return value, ok
}

// FormatDecimal writes a terminating decimal with all its digits and no more. nil is 0.
func FormatDecimal(r *big.Rat) string {
	if r == nil {
		return "0"
	} else if r.IsInt() && r.Num().IsInt64() {
		return strconv.FormatInt(r.Num().Int64(), 10)
	}
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}

// FormatMiB writes bytes as MiB for a reader: 1024Mi, or 953.67Mi.
func FormatMiB(bytes int64) string {
	text := strconv.FormatFloat(float64(bytes)/MiB, 'f', 2, 64)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".") + "Mi"
}
