package insight

import (
	"slices"
	"strings"

	"headroom/internal/settings"
	"headroom/internal/shell"
)

var (
	comment    = settings.Pattern(`(?m)^\s*(#|//).*$`)
	urlInCode  = settings.Pattern("[a-z][a-z0-9+]*://[^\\s'\"`)]+")
	hostInCode = settings.Pattern(`(?i)host['"]?\s*(?:=>|=|:)\s*['"]?([\w.:/-]+)['";\s]`)
	// create_connection(("db", 5432)) and fsockopen('db', 3306); Node has the port first.
	hostThenPort = settings.Pattern(`['"]([\w.-]+)['"][\])]*\s*,\s*(\d{2,5})\s*[,)]`)
	portThenHost = settings.Pattern(`\((\d{2,5})\s*,\s*['"]([\w.-]+)['"]`)
	identifier   = settings.Pattern(`\b[A-Z][A-Z0-9_]{3,}\b`)
)

// codeReaches reads the inline code that an interpreter is given, or else the name of its script.
func (c *Container) codeReaches(call shell.Call) (reaches []Reach) {
	code := call.Stdin
	for _, arg := range call.Args {
		if strings.ContainsAny(arg, " (\n") || strings.Contains(arg, "::") {
			code += "\n" + arg
		} else if code == "" && strings.Contains(arg, ".") && !strings.HasPrefix(arg, "-") {
			reaches = append(reaches, c.scriptReach(shell.ProgramName(arg))...)
		}
	}
	if code == "" {
		return reaches
	}
	code = comment().ReplaceAllString(code, "")
	for i := range c.Drivers {
		if driver := &c.Drivers[i]; driver.compiled.MatchString(code) {
			a, place := hostOfCode(code, call.Env)
			reaches = append(reaches, Reach{Sign: "driver", Via: driver.Name, Service: driver.Service, Place: place, Sure: true, host: a.host})
		}
	}
	for _, url := range urlInCode().FindAllString(code, -1) {
		reaches = append(reaches, c.urlReaches(url, call.Program)...)
	}
	for _, match := range hostThenPort().FindAllStringSubmatch(code, -1) {
		reaches = append(reaches, c.connection(c.named(match[1], match[2]), call.Program))
	}
	for _, match := range portThenHost().FindAllStringSubmatch(code, -1) {
		reaches = append(reaches, c.connection(c.named(match[2], match[1]), call.Program))
	}
	return reaches
}

// named makes an address from a quoted word, which is a host or, in capitals, the variable that holds one.
func (c *Container) named(host, port string) address {
	if identifier().FindString(host) == host {
		if value, set := c.lookup(host); set {
			return address{host: value, port: port}
		}
		host = shell.Unknown(host)
	}
	return address{host: host, port: port}
}

// hostOfCode finds where code connects to: a variable that it names, or else a URL or host= in it.
func hostOfCode(code string, env shell.Env) (address, string) {
	for _, name := range identifier().FindAllString(code, -1) {
		if words := settings.Words(name); slices.ContainsFunc(words, namesURL) || slices.Contains(words, "host") {
			value, set := env(name)
			if !set {
				return address{}, PlaceUnknown
			}
			return parseAddress(value), parseAddress(value).place()
		}
	}
	if url := urlInCode().FindString(code); url != "" {
		return parseAddress(url), parseAddress(url).place()
	}
	if match := hostInCode().FindStringSubmatch(code); match != nil {
		return parseAddress(match[1]), parseAddress(match[1]).place()
	}
	if strings.Contains(code, "localhost") || strings.Contains(code, "127.0.0.1") {
		return address{}, PlaceSelf
	}
	return address{}, PlaceUnknown
}
