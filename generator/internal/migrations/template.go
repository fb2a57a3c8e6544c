package migrations

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/cachewright/cachewright/generator/internal/syntax"
)

var (
	flywayPlaceholder = regexp.MustCompile(`\$\{[^}\n]+\}`)
	gooseSwitch       = regexp.MustCompile(`(?i)^\s*--\s*\+goose\s+envsub\s+(on|off)\b`)
	gooseVariable     = regexp.MustCompile(`\$\$|\$\{[^}\n]+\}|\$[A-Za-z_]\w*`)
	atlasDirective    = regexp.MustCompile(`\A-- atlas:delimiter +(\S.*)`)
)

func flywayPlaceholders(_ *folder, _ *file, text string) (string, error) {
	return flywayPlaceholder.ReplaceAllStringFunc(text, syntax.Placeholder), nil
}

// gooseVariables marks the variables of the environment, between ENVSUB ON and ENVSUB OFF.
func gooseVariables(_ *folder, f *file, text string) (string, error) {
	if f.marker(gooseSwitch) < 0 {
		return text, nil
	}
	// The switch may stand outside the up step, which has kept its lines.
	original, lines := strings.Split(f.text, "\n"), strings.Split(text, "\n")
	on := false
	for i := range lines {
		if match := gooseSwitch.FindStringSubmatch(original[i]); match != nil {
			on = strings.EqualFold(match[1], "on")
		}
		if !on {
			continue
		}
		lines[i] = gooseVariable.ReplaceAllStringFunc(lines[i], func(variable string) string {
			if variable == "$$" {
				return variable
			}
			return syntax.Placeholder(variable)
		})
	}
	return strings.Join(lines, "\n"), nil
}

// atlasDelimiter puts semicolons in the place of a file's own delimiter.
// One of blank lines is left, since a function's body may have those too.
func atlasDelimiter(_ *folder, _ *file, text string) (string, error) {
	match := atlasDirective.FindStringSubmatch(text)
	if match == nil {
		return text, nil
	}
	delimiter := strings.TrimSpace(strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t").Replace(match[1]))
	if delimiter == "" {
		return text, nil
	}
	return strings.ReplaceAll(text[len(match[0]):]+"\n", delimiter+"\n", ";\n"), nil
}

// The limits on what templates may grow to, since they can include each other.
const (
	maxIncludes = 8
	maxExpanded = 16 << 20
)

var (
	action  = regexp.MustCompile(`(?s)\{\{-?\s*(.*?)\s*-?\}\}`)
	include = regexp.MustCompile(`^(template|install_snapshot)\s+("[^"]*")`)
	control = regexp.MustCompile(`^(if|else|end|range|with|define|block)\b`)
)

// goTemplate fills in the files that a text/template includes, and marks its values.
func goTemplate(d *folder, f *file, text string) (string, error) {
	var out strings.Builder
	err := expandTemplate(&out, d, &file{name: f.name, text: text}, "", 0)
	return out.String(), err
}

// expandTemplate writes f. The names of the templates that it includes are relative to dir.
func expandTemplate(out *strings.Builder, d *folder, f *file, dir string, depth int) error {
	done := 0
	for _, match := range action.FindAllStringSubmatchIndex(f.text, -1) {
		start, inside := match[0], f.text[match[2]:match[3]]
		out.WriteString(f.text[done:start])
		done = match[1]
		switch included := include.FindStringSubmatch(inside); {
		case strings.HasPrefix(inside, "/*"):
			out.WriteString(strings.Repeat("\n", strings.Count(inside, "\n")))
		case control.MatchString(inside):
			return f.errorAt(start, "which statements this template gives is known only when it runs")
		case included == nil:
			out.WriteString(syntax.Placeholder(inside))
		case depth == maxIncludes || out.Len() > maxExpanded:
			return f.errorAt(start, "templates may be %d deep, and give %d MiB", maxIncludes, maxExpanded>>20)
		default:
			name, _ := strconv.Unquote(included[2])
			within := dir
			if included[1] == "install_snapshot" {
				within, name = path.Join("snapshots", name), "install.sql"
			}
			template := d.file(path.Join(within, name))
			if template == nil {
				return f.errorAt(start, "the template %s is not among the files", path.Join(within, name))
			}
			if err := expandTemplate(out, d, template, within, depth+1); err != nil {
				return err
			}
		}
	}
	out.WriteString(f.text[done:])
	return nil
}
