package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile returns a regular file that is within the limit on size.
func ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return readLimited(opening(path))
}

func opening(path string) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return os.Open(path) }
}

// readLimited returns only the start of a file that is too large.
func readLimited(open func() (io.ReadCloser, error)) ([]byte, error) {
	const startBytes = 64 << 10
	reader, err := open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var content bytes.Buffer
	limit := int64(maxFileBytes)
	if file, isFile := reader.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
			limit = startBytes
		} else if err == nil {
			content.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	if _, err = content.ReadFrom(io.LimitReader(reader, limit+1)); int64(content.Len()) > limit {
		return content.Bytes()[:startBytes], fmt.Errorf("the file is larger than the limit of %d MiB; split it, or leave it out with --exclude", maxFileBytes>>20)
	}
	return content.Bytes(), err
}

func inMemory(content []byte, err error) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), err }
}

var byteOrderMark = []byte("\ufeff")

var errBinary = errors.New("the file is binary, or UTF-16 without a byte order mark; save it as UTF-8")

// decode does as kubectl: a byte order mark selects UTF-16, and bytes that are not UTF-8 are replaced.
func decode(content []byte) (text []byte, err error) {
	if text = bytes.TrimPrefix(content, byteOrderMark); !utf8.Valid(text) {
		text, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	}
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, errBinary
	}
	return text, nil
}

// Encode returns text as the file was saved: in its encoding, and with its byte order mark.
func (f *File) Encode(text []byte) ([]byte, error) {
	for _, candidate := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if again, err := candidate.NewEncoder().Bytes(f.text); err == nil && bytes.Equal(again, f.original) {
			return candidate.NewEncoder().Bytes(text)
		}
	}
	return nil, errEncoding
}

// Text returns the file as text, if it was kept.
func (f *File) Text() []byte { return f.text }

// Original returns the file's bytes, if its text was kept.
func (f *File) Original() []byte { return f.original }
