package connections

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// The forms of address that have no scheme of their own.
const (
	schemeKeywords = "keywords" // libpq's host=db dbname=app
	schemeADO      = "ado.net"  // Host=db;Database=app
)

// location is a URL, a connection string or a host, read. Only host and port have been checked, and may be reported.
type location struct {
	scheme, service string
	host            string
	port            int
	foreign         bool
	// The variable that holds the host, where that cannot be read.
	hidden         string
	user, database string
	parameters     []object.Entry
}

var (
	instance    = settings.Pattern(`(?:^|[=,/])((?:[a-z0-9.-]+:)?[a-z][a-z0-9-]+:[a-z]+-[a-z]+[0-9]+:[a-z][a-z0-9-]*)(?:=tcp:(?:[0-9.]+:)?([0-9]+)|\?\S*?port=([0-9]+))?`)
	goDSN       = settings.Pattern(`@tcp\([^()@]+\)/`)
	credential  = settings.Pattern(`(?i)[?&;,](user|username|user ?id|uid|\w*password|pwd|pass|\w*token|\w*secret)=`)
	oracleHost  = settings.Pattern(`(?i)^(?:(?:tcps?:)?//)?([\w.-]+:[0-9]+)[:/]|^(?:tcps?:)?//([\w.-]+)/|\(HOST\s*=\s*([\w.-]+)\s*\)`)
	anyArgument = settings.Pattern(`[?&;][\w .-]+=`)
)

// readLocation reads a value that shows by its form that it is a database's address.
func (k *Knowledge) readLocation(value string) (l location, ok bool) {
	value = strings.Trim(value, "\"' \t\r\n")
	scheme, rest, isURL := strings.Cut(value, "://")
	switch {
	case isURL && isScheme(scheme):
		l.scheme = strings.ToLower(scheme)
		l.service, ok = k.engineOf(scheme)
		if !ok && !shell.IsUnknown(scheme) {
			return l, false
		}
		k.readURL(&l, rest)
		return l, ok
	case strings.HasPrefix(value, "jdbc:") || strings.HasPrefix(value, "r2dbc:"):
		driver, _, _ := strings.Cut(value[strings.IndexByte(value, ':')+1:], ":")
		l.scheme = value[:strings.IndexByte(value, ':')]
		l.service, _ = k.engineOf(driver)
		if l.foreign = k.means(driver, wordForeign); l.foreign {
			l.readOracle(value)
		}
		return l, true
	case strings.Contains(value, "@tcp(") && goDSN().MatchString(value):
		all := goDSN().FindAllStringIndex(value, -1)
		at := all[len(all)-1][0]
		user, _, _ := strings.Cut(value[:at], ":")
		k.readURL(&l, strings.Replace(value[at+len("@tcp("):], ")", "", 1))
		l.scheme, l.service, l.user = MySQL, MySQL, user
		return l, true
	case strings.Contains(value, "="):
		return k.readKeywords(value)
	}
	return l, false
}

// readURL reads what follows the scheme. A password may hold any character unescaped, so net/url cannot be used,
// and where it is in doubt which @ ends the password, no host is taken.
func (k *Knowledge) readURL(l *location, rest string) {
	head := rest
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.Contains(rest[:at], "=") {
		if found := credential().FindStringIndex(rest); found != nil {
			head = rest[:found[0]]
		}
	}
	if at := strings.LastIndexByte(head, '@'); at >= 0 {
		if strings.Count(head, "@") > 1 && anyArgument().MatchString(head[:at]) {
			return
		}
		l.user, _, _ = strings.Cut(head[:at], ":")
		rest = rest[at+1:]
	}
	end := strings.IndexAny(rest+"/", "/?;#")
	authority, tail := rest[:end], rest[end:]
	// With a later @, user:12?pwd=x@host cannot be told from host:12?pwd=x@y, unless a database's name comes between.
	if strings.Contains(tail, "@") && (l.user != "" || strings.Contains(authority, ":") && !k.isPort(authority)) {
		return
	}
	l.setHost(authority)
	end = strings.IndexAny(tail+"?", "?;#")
	l.database = strings.TrimPrefix(tail[:end], "/")
	for parameter := range strings.FieldsFuncSeq(tail[end:], func(r rune) bool { return r == '?' || r == '&' || r == ';' }) {
		key, value, _ := strings.Cut(parameter, "=")
		if plain, err := url.QueryUnescape(value); err == nil {
			value = plain
		}
		k.addParameter(l, key, value, authority == "" || strings.EqualFold(key, "cloudSqlInstance"))
	}
}

func (k *Knowledge) isPort(authority string) bool {
	port, _ := strconv.Atoi(authority[strings.LastIndexByte(authority, ':')+1:])
	_, known := k.ports[port]
	return known
}

func (k *Knowledge) addParameter(l *location, key, value string, takesHost bool) {
	compact := strings.ToLower(strings.ReplaceAll(key, " ", ""))
	switch compact {
	case "host", "server", "datasource", "address", "addr", "cloudsqlinstance":
		if takesHost && l.host == "" {
			// SQL Server writes tcp:host,1433.
			host, port, _ := strings.Cut(strings.TrimPrefix(value, "tcp:"), ",")
			l.setHost(host)
			l.port = cmp.Or(l.port, portOf(port))
		}
	case "port":
		l.port = cmp.Or(l.port, portOf(value))
	case "user", "username", "userid", "uid":
		l.user = value
	case "database", "dbname", "databasename", "initialcatalog":
		l.database = value
	default:
		l.parameters = append(l.parameters, object.Entry{Key: strings.TrimSpace(key), Value: value})
	}
}

// readKeywords reads key=value pairs, parted by semicolons or else by spaces. A value may be quoted.
func (k *Knowledge) readKeywords(text string) (l location, ok bool) {
	text = strings.TrimPrefix(strings.TrimPrefix(text, "pgsql:"), "mysql:")
	separator := " "
	if l.scheme = schemeKeywords; partedBySemicolons(text) {
		l.scheme, separator = schemeADO, ";"
	}
	for text != "" {
		key, rest, found := strings.Cut(text, "=")
		if !found {
			break
		}
		var value string
		value, text = cutValue(strings.TrimLeft(rest, " "), separator)
		key = strings.TrimSpace(key)
		k.addParameter(&l, key, value, true)
		switch lower := strings.ToLower(key); {
		case lower == "dbname" && l.scheme == schemeKeywords, lower == "host" && l.scheme == schemeADO:
			l.service = PostgreSQL
		case lower == "data source" && (strings.HasSuffix(value, ".db") || strings.Contains(value, "sqlite") || value == ":memory:"):
			return location{scheme: l.scheme, service: embedded}, true
		}
	}
	if service, known := k.ports[l.port]; known {
		l.service = service
	}
	return l, l.database != "" || l.user != "" && (l.host != "" || l.hidden != "")
}

// partedBySemicolons looks at the first value only, since a later one may be a password.
func partedBySemicolons(text string) bool {
	_, rest, _ := strings.Cut(text, "=")
	if rest != "" && (rest[0] == '\'' || rest[0] == '"') {
		_, after := cutValue(rest, "")
		return strings.HasPrefix(after, ";")
	}
	first, _, _ := strings.Cut(rest, "=")
	return strings.Contains(first, ";")
}

func cutValue(text, separator string) (value, rest string) {
	if text == "" || text[0] != '\'' && text[0] != '"' {
		value, rest, _ = strings.Cut(text, separator)
		return strings.TrimSpace(value), rest
	}
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && separator != ";", text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return text[1:i], strings.TrimPrefix(text[i+1:], separator)
		}
	}
	return "", ""
}

// setHost reads host, host:port or a list of them, and takes the host only if it is a host's name or address.
func (l *location) setHost(text string) {
	text, _, _ = strings.Cut(strings.Trim(text, "\"' \t\r\n"), ",")
	if strings.Count(text, ":") >= 2 {
		if match := instance().FindStringSubmatch(text); match != nil && !strings.Contains(text, "@") {
			l.host = match[1]
			return
		}
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), ""
	}
	if l.port = cmp.Or(portOf(port), l.port); port != "" && portOf(port) == 0 && !shell.IsUnknown(port) && !strings.HasPrefix(port, "$") {
		return // user:password
	}
	lower := strings.TrimSuffix(strings.ToLower(host), ".")
	switch ip, err := netip.ParseAddr(host); {
	case shell.IsUnknown(host):
		_, after, _ := strings.Cut(host, "\x00")
		l.hidden, _, _ = strings.Cut(after, "\x01")
	case err == nil && (ip.IsLoopback() || ip.IsUnspecified()), strings.HasPrefix(host, "/") && strings.Count(host, "/") > 1:
		l.host = Localhost
	case err == nil:
		l.host = ip.WithZone("").String()
	case isHostName(lower):
		l.host = strings.Clone(lower)
	}
}

// isHostName is looser than DNS by the underscore, which the names of containers have.
func isHostName(text string) bool {
	for label := range strings.SplitSeq(text, ".") {
		if label == "" || len(label) > 63 || strings.Trim(label, "-_") != label || strings.Trim(label, lowerCase+digits+"-_") != "" {
			return false
		}
	}
	return len(text) <= 253 && !object.IsIndex(text)
}

const lowerCase, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"

// isScheme also takes a chain such as jdbc:mysql, and parts that are unknown.
func isScheme(text string) bool {
	return text != "" && len(text) <= 64 && strings.Trim(strings.ToLower(text), lowerCase+digits+"_+:.-\x00\x01") == ""
}

func portOf(text string) int {
	if text == "" {
		return 0
	}
	port, _ := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if port == 65535 { // also what ParseUint gives for too large a number
		return 0
	}
	return int(port)
}

// readOracle reads @//host:port/service, @host:port:sid and @(DESCRIPTION=...). A second @ may be in a password.
func (l *location) readOracle(value string) {
	_, rest, _ := strings.Cut(value, "@")
	if match := oracleHost().FindStringSubmatch(rest); match != nil && !strings.Contains(rest, "@") {
		l.setHost(cmp.Or(match[1:]...))
	}
}
