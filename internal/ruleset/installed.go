package ruleset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"headroom/internal/config"
	"headroom/internal/engine"
	"headroom/policies"
)

// Installed is the config and rules that a cluster's webhook runs with. The zero value has neither.
type Installed struct {
	// What to call it in messages.
	Name string
	// The content of each file, by its name.
	Files map[string]string
}

// Origin names where the config and the custom rules came from. Each is empty where there is none.
type Origin struct{ Config, Policies string }

// Complete reports whether the sources leave nothing to take from a cluster.
func (s Sources) Complete() bool { return s.Config != "" && len(s.Policies) > 0 }

// LoadOver makes an engine from the sources, and takes from what is installed the half that they do not give.
// A config in the working directory counts as given.
func (s Sources) LoadOver(installed Installed, options engine.Options) (*engine.Engine, Origin, error) {
	content, err := s.read()
	if err != nil {
		return nil, Origin{}, err
	}
	origin := Origin{Config: content.config.Name, Policies: strings.Join(s.Policies, ", ")}
	if text, found := installed.Files[DefaultConfig]; found && origin.Config == "" {
		origin.Config, content.config, content.lenient = installed.Name, installed.file(DefaultConfig, text), len(s.Policies) > 0
	}
	for _, name := range slices.Sorted(maps.Keys(installed.Files)) {
		if len(s.Policies) == 0 && !isHidden(name) {
			content.add(installed.file(name, installed.Files[name]), name)
		}
	}
	if len(s.Policies) == 0 && len(content.rego) > 0 {
		origin.Policies = installed.Name
	}
	e, err := content.compile(options)
	if err != nil && installed.Name != "" && (origin.Config == installed.Name || origin.Policies == installed.Name) {
		// The error may quote text that someone else wrote.
		err = fmt.Errorf("%s; to do without %s, pass --config and --policies", engine.OneLine(err.Error()), installed.Name)
	}
	return e, origin, err
}

func (i Installed) file(name, text string) policies.File {
	return policies.File{Name: i.Name + "/" + name, Text: text}
}

// dropUnknownRules takes the settings of rules that are not loaded out of the config.
func dropUnknownRules(options engine.Options) error {
	e, err := engine.New(engine.Options{Custom: options.Custom, Data: options.Data})
	if err != nil {
		return err
	}
	unknown := func(id string, _ *config.Rule) bool { return e.Rule(id) == nil }
	maps.DeleteFunc(options.Config.Rules, unknown)
	for i := range options.Config.Overrides {
		maps.DeleteFunc(options.Config.Overrides[i].Rules, unknown)
	}
	return nil
}
