package shell

import (
	"strings"
	"testing"
)

func host(name string) (string, bool) { return "db", name == "HOST" }

func TestCallsAreFoundBehindShellsAndWrappers(t *testing.T) {
	reader := NewReader(Programs{
		Shells: []string{"sh", "su"}, Wrappers: []string{"timeout", "gosu", "sudo", "python"}, UserWrappers: []string{"gosu", "su"},
		Mentioners: []string{"pgrep"}, Entrypoints: []string{"boot"}, HostPrinters: []string{"whereami"}, CPUPrinters: []string{"cores"},
		Flags: []Flags{{Programs: []string{"sudo"}, Valued: []string{"-u"}}},
	}, []string{"psql"})
	for script, want := range map[string]string{
		`/usr/bin/psql -h "$HOST"`:              "-h db",
		`H=other; true && psql -h ${H:-x}`:      "-h other",
		`psql -h $ABSENT`:                       "-h " + Unknown("ABSENT"),
		`timeout -s 9 5 sh -ec 'psql -h a'`:     "-h a",
		`gosu psql psql -h a`:                   "-h a",
		`sudo -Eu psql psql -h a`:               "-h a",
		`python -u psql -h a`:                   "-h a",
		`su -s /bin/sh psql -c 'psql -h a'`:     "-h a",
		`/app/boot.sh psql -h a`:                "-h a",
		`psql -h $(whereami) $((2 * $(cores)))`: "-h " + Self + " " + NodeCPUs,
		`N=-1; psql $(($N + 3))`:                "2",
		`timeout 5 pgrep psql -f`:               "",
		`echo psql -h a # psql -h b`:            "",
	} {
		got := ""
		for _, call := range reader.Calls([]string{"sh", "-c", script}, host) {
			if call.Program == "psql" {
				got += strings.Join(call.Args, " ")
			}
		}
		if got != want {
			t.Errorf("%s: got %q", script, got)
		}
	}
}

func TestExpandDoesAsTheKubelet(t *testing.T) {
	for text, want := range map[string]string{"$(HOST):1": "db:1", "$$(HOST)": "$(HOST)", "$(OTHER) $HOST": "$(OTHER) $HOST", "$(HOST": "$(HOST"} {
		if got := Expand(text, host); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}
