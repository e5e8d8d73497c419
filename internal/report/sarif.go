package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"headroom/internal/config"
	"headroom/internal/engine"
	"headroom/internal/manifest"
)

var sarifLevels = map[config.Severity]string{config.Deny: "error", config.Warn: "warning", config.Info: "note", config.Off: "none"}

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name    string      `json:"name"`
			Version string      `json:"version"`
			Rules   []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations [1]struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifNotice `json:"toolExecutionNotifications"`
		Configuration []sarifNotice `json:"toolConfigurationNotifications,omitempty"`
	} `json:"invocations"`
	Results []sarifResult `json:"results"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID      string    `json:"id"`
	Short   sarifText `json:"shortDescription"`
	Full    sarifText `json:"fullDescription"`
	Help    sarifText `json:"help"`
	Default struct {
		Level string `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifNotice struct {
	Level     string          `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
}

type sarifResult struct {
	RuleID    string `json:"ruleId"`
	RuleIndex int    `json:"ruleIndex"`
	sarifNotice
	Fingerprints struct {
		Identity string `json:"headroom/v1"`
		// The only one that GitHub reads.
		GitHub string `json:"primaryLocationLineHash"`
	} `json:"partialFingerprints"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
	Logical []sarifName `json:"logicalLocations,omitempty"`
}

type sarifName struct {
	Name string `json:"fullyQualifiedName"`
}

func locate(file string, line int) (location sarifLocation) {
	uri := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		uri.Scheme = "file"
	}
	location.Physical.Artifact.URI, location.Physical.Region.StartLine = uri.String(), max(line, 1)
	return location
}

// In a message, SARIF takes [text](target) for a link, and GitHub takes much else for Markdown.
var escapeSARIF = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "<", "<"+ZeroWidth)

func sarifMessage(text string) sarifText {
	return sarifText{escapeSARIF.Replace(Unlinked(engine.OneLine(text)))}
}

func notices(level string, problems []manifest.Problem, files *disk) (all []sarifNotice) {
	for _, p := range problems {
		if files.has(p.File) {
			all = append(all, sarifNotice{level, sarifMessage(p.Message), []sarifLocation{locate(p.File, p.Line)}})
		} else {
			all = append(all, sarifNotice{Level: level, Message: sarifMessage(Place(p.File, p.Line) + p.Message)})
		}
	}
	return all
}

// noticeOf places a finding in a file on disk. GitHub refuses a whole report if one result has no file.
func noticeOf(f *Finding, files *disk) sarifNotice {
	location, text := locate(f.File, f.Line), f.annotation()
	if !files.has(f.File) {
		location, text = locate(files.standIn(f.File), 1), text+" (in "+cmp.Or(f.File, "the cluster")+")"
	}
	location.Logical = []sarifName{{f.object()}}
	return sarifNotice{sarifLevels[f.Severity], sarifMessage(text), []sarifLocation{location}}
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

func writeSARIF(w *bufio.Writer, r *Report, options Options) error {
	var run sarifRun
	driver, indexes := &run.Tool.Driver, map[string]int{}
	driver.Name, driver.Version = "headroom", options.Version
	for i, rule := range options.Rules {
		reason := cmp.Or(rule.Reason, rule.Title)
		described := sarifRule{ID: rule.ID, Short: sarifText{rule.Title}, Full: sarifText{reason}, Help: sarifText{strings.TrimSpace(reason + "\n\n" + rule.Remedy)}}
		described.Default.Level = sarifLevels[rule.Severity]
		driver.Rules, indexes[rule.ID] = append(driver.Rules, described), i
	}
	run.Invocations[0].Successful = len(r.Errors) == 0
	files, seen := &disk{}, map[string]int{}
	run.Invocations[0].Notifications = append(notices("error", r.Errors, files), notices("note", r.Skipped, files)...)
	if r.Used != nil {
		run.Invocations[0].Configuration = []sarifNotice{{Level: "note", Message: sarifMessage(r.Used.String())}}
	}
	run.Results = make([]sarifResult, len(r.Findings))
	for i := range r.Findings {
		f, result := &r.Findings[i], &run.Results[i]
		result.RuleID, result.RuleIndex, result.sarifNotice = f.Rule, indexes[f.Rule], noticeOf(f, files)
		// No line goes into these, so an alert stays the same alert when its file is edited. Copies are counted.
		result.Fingerprints.Identity = digest(f.Rule, f.Kind, f.Namespace, f.Name, f.Subject)
		place := digest(result.Fingerprints.Identity, f.Container, filepath.ToSlash(f.File), f.Source)
		seen[place]++
		result.Fingerprints.GitHub = place + ":" + strconv.Itoa(seen[place])
	}
	return encodeIndented(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}
