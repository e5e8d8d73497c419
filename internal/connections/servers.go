package connections

import (
	"slices"
	"strings"

	"headroom/internal/object"
	"headroom/internal/settings"
	"headroom/internal/shell"
)

// serverKind returns the server that the container runs, or nil.
func (c *container) serverKind() (best *ServerKind) {
	most := 0
	for i := range c.tables.Servers {
		kind := &c.tables.Servers[i]
		runs := slices.ContainsFunc(c.process.Calls(), func(call shell.Call) bool { return slices.Contains(kind.Programs, call.Program) })
		score := 0
		switch {
		case c.Image.IsOneOf(kind.Images) && (runs || c.startsServer(kind)):
			score = 4
		case runs:
			score = 3
		case c.namedLike(kind) && c.startsServer(kind):
			score = 2
		case c.ownImage(kind):
			score = 1
		}
		if score > most {
			best, most = kind, score
		}
	}
	if best != nil && c.runsOther(best) {
		return nil
	}
	return best
}

// ownImage reports a server whose image does not say so: it has the port, and the name or the variables.
func (c *container) ownImage(kind *ServerKind) bool {
	named := slices.Contains(kind.ImageWords, c.Spec.Name)
	if listens := c.listensOn(kind.Port) || named && kind.Service == PgBouncer; !listens {
		return false
	}
	_, signed := c.firstVariable(kind.Signs)
	words := settings.Words(c.Image.Name)
	return (named || signed && len(c.Ports) == 1) && !c.anyMeans(words, wordTool) && !c.anyMeans(words, wordNoClient)
}

func (c *container) listensOn(port int) bool {
	return slices.ContainsFunc(c.Ports, func(p object.Port) bool { return int(p.Number) == port })
}

// runsOther reports another program in a server's image, such as Redis' monitor, which holds no data.
func (c *container) runsOther(kind *ServerKind) bool {
	return settings.ContainsAny(c.Spec.Name, kind.NotWords) && !c.listensOn(kind.Port) || shell.HasLongFlag(c.process.Calls(), kind.NotWords)
}

// namedLike tells postgres and redis-stack from spring-boot-mysql: with words of its own, an image needs the port too.
func (c *container) namedLike(kind *ServerKind) bool {
	if !slices.ContainsFunc(kind.ImageWords, func(word string) bool { return strings.Contains(c.Image.Name, word) }) {
		return false
	}
	words := settings.Words(c.Image.Name)
	others := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(kind.ImageWords, shell.ProgramName(word)) })
	if len(others) == len(words) || c.anyMeans(others, wordTool) || c.anyMeans(others, wordNoClient) {
		return false
	}
	return c.listensOn(kind.Port) || !slices.ContainsFunc(others, func(word string) bool { return !c.means(word, wordVariant) && !object.IsIndex(word) })
}

func (c *container) hasServerImage() bool {
	return slices.ContainsFunc(c.tables.Servers, func(kind ServerKind) bool { return c.namedLike(&kind) })
}

// startsServer tells a server from a Job that borrows its image for the client.
func (c *container) startsServer(kind *ServerKind) bool {
	if c.RunsAsBuilt() {
		return true
	}
	return c.listensOn(kind.Port) || len(c.Ports) > 0 && slices.ContainsFunc(c.Mounts, func(m object.Mount) bool {
		return slices.ContainsFunc(kind.DataPaths, func(folder string) bool { return strings.HasPrefix(m.Path, folder) })
	})
}
