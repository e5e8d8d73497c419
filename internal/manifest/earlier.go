package manifest

import "slices"

// Earlier is files as Read gave them, by path.
type Earlier map[string]*File

// Remember keeps files for a later reading.
func Remember(files []*File) Earlier {
	earlier := make(Earlier, len(files))
	for _, f := range files {
		earlier[f.Path] = f
	}
	return earlier
}

// copyOf returns what reading a file would give, or nil if that is not known. Only the objects are shared, since a
// file is told what deploys it.
func (earlier Earlier) copyOf(s Found, namespace string) *File {
	known := earlier[s.Path]
	if known == nil || s.held || s.Walked != known.Walked || s.patch != known.patch || namespace != known.namespace {
		return nil
	}
	f := *known
	f.Skipped, f.Errors, f.Documents = slices.Clone(f.Skipped), slices.Clone(f.Errors), slices.Clone(f.Documents)
	for i, d := range f.Documents {
		f.Documents[i] = new(*d)
		f.Documents[i].File = &f
	}
	return &f
}
