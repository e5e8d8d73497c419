package object

import (
	"cmp"
	"slices"
	"strings"
)

// container returns the pod's container at an index, or a new one if the index is that of none.
func (w *podSpecWire) container(at int, name, image string) *containerWire {
	if at < 0 || at >= len(w.Containers.list) {
		at, w.Containers.list = len(w.Containers.list), append(w.Containers.list, containerWire{})
	}
	c := &w.Containers.list[at]
	c.Name, c.Image = cmp.Or(c.Name, name), cmp.Or(c.Image, image, name)
	return c
}

// offer adds a variable that has a value, unless the container has one of that name.
func (p *Process) offer(name string, value scalar, secret *Reference) {
	if value == "" && secret == nil || slices.ContainsFunc(p.Env, func(v EnvVar) bool { return v.Name == name }) {
		return
	}
	v := EnvVar{Name: name, Value: string(value)}
	if secret != nil {
		v.ValueFrom = &ValueFrom{Secret: secret}
	}
	p.Env = append(p.Env, v)
}

type optionWire struct {
	Name   string     `json:"name"`
	Value  scalar     `json:"value"`
	Secret *Reference `json:"secret"`
}

type keycloakWire struct {
	headerWire
	Spec struct {
		Instances scalar        `json:"instances"`
		Image     string        `json:"image"`
		Resources resourcesWire `json:"resources"`
		DB        struct {
			Vendor   scalar     `json:"vendor"`
			URL      scalar     `json:"url"`
			Host     scalar     `json:"host"`
			Port     scalar     `json:"port"`
			Database scalar     `json:"database"`
			PoolMin  scalar     `json:"poolMinSize"`
			PoolMax  scalar     `json:"poolMaxSize"`
			User     *Reference `json:"usernameSecret"`
			Password *Reference `json:"passwordSecret"`
		} `json:"db"`
		Options     []optionWire `json:"additionalOptions"`
		Env         []optionWire `json:"env"`
		Unsupported struct {
			Template templateWire `json:"podTemplate"`
		} `json:"unsupported"`
	} `json:"spec"`
}

// shape follows keycloak/keycloak KeycloakDistConfigurator.java. The size of the pool keeps the name of its field,
// which is what a user must change.
func (w *keycloakWire) shape(o *Object) error {
	spec, db, template := &w.Spec, &w.Spec.DB, &w.Spec.Unsupported.Template
	c := template.Spec.container(0, "keycloak", spec.Image)
	if spec.Resources != (resourcesWire{}) {
		c.Resources = spec.Resources
	}
	for _, v := range []optionWire{
		{"KC_DB", db.Vendor, nil}, {"KC_DB_URL", db.URL, nil}, {"KC_DB_URL_HOST", db.Host, nil}, {"KC_DB_URL_PORT", db.Port, nil},
		{"KC_DB_URL_DATABASE", db.Database, nil}, {"KC_DB_USERNAME", "", db.User}, {"KC_DB_PASSWORD", "", db.Password},
		{"spec.db.poolMinSize", db.PoolMin, nil}, {"spec.db.poolMaxSize", db.PoolMax, nil},
	} {
		c.offer(v.Name, v.Value, v.Secret)
	}
	for i := range spec.Options {
		spec.Options[i].Name = "KC_" + strings.ToUpper(strings.ReplaceAll(spec.Options[i].Name, "-", "_"))
	}
	for _, v := range slices.Concat(spec.Options, spec.Env) {
		if len(c.Env) < mostOffers && (v.Name != "KC_DB_POOL_MAX_SIZE" || db.PoolMax == "") {
			c.offer(v.Name, v.Value, v.Secret)
		}
	}
	o.Workload = &Workload{Replicas: spec.Instances.or(1), Pod: template.Spec.shape("spec.unsupported.podTemplate.spec", template.Metadata.Labels)}
	o.declare(layer{"metadata", w.Metadata.Annotations}, layer{"spec.unsupported.podTemplate.metadata", template.Metadata.Annotations})
	return nil
}

// CountField returns the name that the object's kind has for a field that counts pods, such as replicas.
func (k Key) CountField(usual string) string {
	if k.Kind == KindKeycloak && usual == "replicas" {
		return "instances"
	}
	return usual
}

// Each offer looks through the variables before it.
const mostOffers = 1024

type grafanaWire struct {
	headerWire
	Spec struct {
		External *struct{} `json:"external"`
		Config   struct {
			Database map[string]scalar `json:"database"`
		} `json:"config"`
		Deployment struct {
			Spec struct {
				Replicas scalar       `json:"replicas"`
				Template templateWire `json:"template"`
				Strategy strategyWire `json:"strategy"`
			} `json:"spec"`
		} `json:"deployment"`
	} `json:"spec"`
}

// shape gives the section [database] the names that it has in a mounted grafana.ini.
func (w *grafanaWire) shape(o *Object) error {
	spec, template := &w.Spec.Deployment.Spec, &w.Spec.Deployment.Spec.Template
	c := template.Spec.container(slices.IndexFunc(template.Spec.Containers.list, func(c containerWire) bool { return c.Name == "grafana" }), "grafana", "")
	for _, key := range []string{"type", "url", "host", "name", "user", "max_open_conn"} {
		c.offer("database."+key, w.Spec.Config.Database[key], nil)
	}
	o.Workload = &Workload{Replicas: spec.Replicas.or(1), Pod: template.Spec.shape("spec.deployment.spec.template.spec", template.Metadata.Labels)}
	if w.Spec.External != nil {
		o.Workload.Replicas = 0
	} else if spec.Strategy.Type != "Recreate" {
		o.Workload.Surge.Share = spec.Strategy.RollingUpdate.MaxSurge.or(defaultSurge)
	}
	o.declare(layer{"metadata", w.Metadata.Annotations}, layer{"spec.deployment.spec.template.metadata", template.Metadata.Annotations})
	return nil
}
