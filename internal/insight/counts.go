package insight

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// launch is one start of a runtime.
type launch struct {
	*Container
	*Runtime
	args []string
	env  shell.Env
}

func (c *Container) launchBy(call shell.Call, r *Runtime) launch {
	return launch{c, r, call.Args, c.byEnding(call.Env)}
}

// launchWith is a start that the command does not show.
func (c *Container) launchWith(args []string, r *Runtime) launch {
	return launch{c, r, args, c.byEnding(c.lookup)}
}

// value is what a launch is told of one setting.
type value struct {
	text  string
	where string // the setting, in words; empty if it is not stated
	field string
	// The runtime may not obey it, or something unseen may override it.
	unsure bool
	shared bool // it comes through envFrom
	inFile bool
}

func (v value) stated() bool { return v.where != "" }

// read returns a setting as the runtime would: a flag beats a file, and a file beats a variable.
func (l launch) read(s *Setting) value {
	for _, spellings := range s.Flags {
		name := spellings[len(spellings)-1]
		if text, found := shell.Option(l.args, spellings); found {
			return l.inCommand(name, text)
		}
		if extra, _ := l.env(l.ArgsEnv); extra != "" {
			if text, found := shell.Option(strings.Fields(extra), spellings); found {
				v := l.variable(l.ArgsEnv, text)
				v.where = name + " in " + v.where
				return v
			}
		}
	}
	inFile := l.inFiles(s)
	if inFile.stated() && !inFile.unsure {
		return inFile
	}
	for _, name := range s.Env {
		if text, _ := l.env(name); text != "" {
			v := l.variable(name, text)
			v.unsure = v.unsure || inFile.stated() || l.hasUnreadFile()
			return v
		}
	}
	return inFile
}

func (l launch) inCommand(name, text string) value {
	return value{text: text, where: name, field: l.settings.Field(inCommand), unsure: l.settings.CommandUnsure()}
}

func (l launch) variable(name, text string) value {
	name = l.variableNamed(name)
	if s, set := l.settings.Variable(name); set {
		return value{text: text, where: s.Where(), field: l.settings.Field(s.Origin), unsure: s.Overridable, shared: s.Place == settings.InEnvFrom}
	}
	return l.inCommand(name, text) // a script sets it
}

// inFiles reads a setting from the mounted files. Within a section, a file later in the alphabet wins.
func (l launch) inFiles(s *Setting) value {
	if len(s.Keys) == 0 || len(l.settings.Files()) == 0 {
		return value{}
	}
	files := slices.Clone(l.settings.Files())
	slices.SortStableFunc(files, func(a, b settings.File) int { return strings.Compare(a.Path, b.Path) })
	_, told := shell.Option(l.args, l.ConfigFlags)
	var sections []string
	values := map[string]value{}
	for _, key := range slices.Backward(s.Keys) {
		for _, file := range files {
			named := namesFile(l.args, &file)
			if told && !named || key[0] != '.' && !settings.ContainsAny(file.Key, l.Files) {
				continue
			}
			for _, field := range file.Settings {
				section, matches := settings.SectionOf(field.Name, key)
				unsure := field.Unsure || field.Overridable || !named && !settings.ContainsAny(file.Path, l.Reads)
				earlier, seen := values[section]
				if !matches || seen && unsure && !earlier.unsure {
					continue
				}
				if !seen {
					sections = append(sections, section)
				}
				field.Name = strings.TrimPrefix(key, ".")
				text, _, _ := strings.Cut(field.Value, ";")
				values[section] = value{text: strings.TrimSpace(text), where: field.Where(), field: l.settings.Field(field.Origin), unsure: unsure, inFile: true}
			}
		}
	}
	return l.acrossSections(s, sections, values)
}

// acrossSections takes the section of the runtime's environment, or else the sum or the last of them all.
func (l launch) acrossSections(s *Setting, sections []string, values map[string]value) (v value) {
	if len(l.Environment.Env) > 0 && len(sections) > 0 {
		name := l.read(&l.Environment)
		if !name.stated() {
			name.text = l.DefaultEnvironment
		}
		if own, found := values[settings.Compact(name.text)]; found {
			own.unsure = own.unsure || !name.stated() && values[""].stated()
			return own
		}
		v = values[""]
		v.unsure = v.unsure || shell.IsUnknown(name.text)
		return v
	}
	for _, section := range sections {
		next := values[section]
		if s.Summed && object.IsIndex(v.text) && object.IsIndex(next.text) {
			a, _ := strconv.ParseInt(v.text, 10, 32)
			b, _ := strconv.ParseInt(next.text, 10, 32)
			next.text, next.unsure = strconv.FormatInt(a+b, 10), next.unsure || v.unsure
		} else if s.Summed && v.stated() && !object.IsIndex(v.text) {
			continue // a sum with a part that is no number is none either
		}
		v = next
	}
	return v
}

// namesFile reports an argument that is the file's path, in full or from some folder. What cannot be read may be a folder itself.
func namesFile(args []string, file *settings.File) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		arg = arg[strings.LastIndexByte(arg, '=')+1:]
		return strings.Contains(arg, ".") && (strings.HasSuffix(file.Path, path.Clean("/"+arg)) || file.Unread && path.Dir(arg) == file.Path)
	})
}

// hasUnreadFile reports a file of the runtime's that cannot be seen: one in the image, or in a ConfigMap that is not known.
func (l launch) hasUnreadFile() bool {
	name, told := shell.Option(l.args, l.ConfigFlags)
	for _, file := range l.settings.Files() {
		if file.Unread || file.Broken {
			if settings.ContainsAny(file.Path, l.Reads) {
				return true
			}
		} else if told && namesFile([]string{name}, &file) {
			told = false
		}
	}
	return told
}

// byEnding lets an environment be asked for *ENDING.
func (c *Container) byEnding(env shell.Env) shell.Env {
	return func(name string) (string, bool) {
		return env(c.variableNamed(name))
	}
}

func (c *Container) variableNamed(name string) string {
	if ending, isEnding := strings.CutPrefix(name, "*"); isEnding {
		if i := slices.IndexFunc(c.settings.Variables(), func(v settings.Setting) bool { return strings.HasSuffix(v.Name, ending) }); i >= 0 {
			return c.settings.Variables()[i].Name
		}
	}
	return name
}

func (c *Container) countSet(names []string) (count int) {
	for _, name := range names {
		if _, set := c.lookup(c.variableNamed(name)); set {
			count++
		}
	}
	return count
}

// readCount reads a number, or the larger end of a range such as Puma's 5:16 or Celery's 10,3.
func readCount(text string, into *int64) bool {
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(`:,"' `, r) })
	for _, part := range parts {
		n, err := strconv.ParseUint(part, 10, 31)
		if err != nil {
			return false
		}
		*into = max(*into, int64(n))
	}
	return len(parts) > 0
}
