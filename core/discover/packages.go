package discover

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"patchbay/base/model"
	"patchbay/base/web"
	"patchbay/client/registry"
)

// launcher runs the packages of one kind.
type launcher struct {
	kind    string
	command string
	first   []string // the launcher's own arguments
	last    []string // between the package and its arguments
	// name admits nothing that the launcher would read as a flag, a path or an address.
	name    func() *regexp.Regexp
	version func() *regexp.Regexp
	// public is in the domain name of the usual index; any other is named with indexFlag.
	public, indexFlag string
	// swaps are the flags that would run something other than the package.
	swaps []string
}

var launchers = [...]launcher{
	{
		kind: "npm", command: "npx", first: []string{"-y"},
		name:    pattern(`^(@[A-Za-z0-9][\w.-]*/[\w.-]+|[A-Za-z0-9][\w.-]*)$`),
		version: pattern(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$`),
		public:  "npmjs", indexFlag: "--registry",
		swaps: []string{"-p", "--package", "-c", "--call"},
	},
	{
		kind: "pypi", command: "uvx",
		name:    pattern(`^[A-Za-z0-9][\w.-]*(\[[\w,-]+\])?$`),
		version: pattern(`^\d+(\.\d+)*([.+!-]?[0-9A-Wa-w][0-9A-Za-z.+-]*)?$`),
		public:  "pypi", indexFlag: "--index",
		swaps: []string{"--from"},
	},
	{
		kind: "nuget", command: "dnx", first: []string{"--yes"}, last: []string{"--"},
		name:    pattern(`^[A-Za-z0-9][\w.-]*$`),
		version: pattern(`^\d+(\.\d+){1,3}(-[0-9A-Za-z.-]+)?$`),
		public:  "nuget", indexFlag: "--source",
	},
	{
		kind: "oci", command: "docker", first: []string{"run", "-i", "--rm"},
		name:    pattern(`^[a-z0-9][\w.:/-]*$`),
		version: pattern(`^(\w[\w.-]*@)?(sha256:[0-9a-f]{64}|\w[\w.-]*)$`),
	},
}

func (d *draft) pkg(pkg registry.Package) error {
	at := slices.IndexFunc(launchers[:], func(l launcher) bool { return l.kind == pkg.RegistryType })
	if at < 0 {
		return fmt.Errorf("a package of the kind %q must be installed by hand; then add its command with `patchbay mcp add`", pkg.RegistryType)
	}
	if pkg.Transport.Type != "stdio" && pkg.Transport.Type != "" {
		return errors.New("its package serves HTTP instead of stdio: start it yourself, then add its address with `patchbay mcp add`")
	}
	run := launchers[at]
	pinned, err := run.pin(pkg)
	if err != nil {
		return err
	}
	d.Server = model.Server{Transport: model.Stdio, Command: run.command, TimeoutMS: downloadTimeoutMS}
	d.literal(run.first...)
	if index := pkg.RegistryBaseURL; index != "" && run.indexFlag != "" {
		address, err := web.Parse(index)
		if err != nil {
			return errors.New("its package index is not an http:// or https:// URL")
		}
		// Left out, a company's own package would be fetched by its name from the public index.
		if labels := strings.Split(address.Hostname(), "."); len(labels) < 2 || labels[len(labels)-2] != run.public {
			d.literal(run.indexFlag + "=" + index)
		}
	}
	if err := d.launcherArguments(run, pkg); err != nil {
		return err
	}
	place := model.InEnv
	if run.kind == "oci" {
		place = model.InContainer
	}
	if err := d.variables(place, pkg.Environment); err != nil {
		return err
	}
	d.Package = pinned
	d.literal(pinned)
	d.literal(run.last...)
	for _, argument := range pkg.PackageArguments {
		d.argument(argument)
	}
	return nil
}

// pin names the package at one exact version.
func (l launcher) pin(pkg registry.Package) (string, error) {
	name, separator, version := pkg.Identifier, "@", pkg.Version
	if l.kind == "oci" {
		separator = ":"
		if cut := len(unpinned(name)); cut < len(name) {
			name, separator, version = name[:cut], name[cut:cut+1], name[cut+1:]
		}
	}
	if !l.name().MatchString(name) {
		return "", fmt.Errorf("%q is not the name of a package", pkg.Identifier)
	}
	if version == "latest" || !l.version().MatchString(version) {
		return "", fmt.Errorf("its package has no exact version (it says %q)", version)
	}
	return name + separator + version, nil
}

// launcherArguments passes on the launcher's options, less those that patchbay gives anyway.
func (d *draft) launcherArguments(run launcher, pkg registry.Package) error {
	afterFlag := false
	for _, argument := range pkg.RuntimeArguments {
		word := argument.Value
		if argument.Type == "named" {
			word = argument.Name
		}
		flag, _, _ := strings.Cut(word, "=")
		isFlag := strings.HasPrefix(word, "-")
		switch {
		case slices.Contains(run.first, word) || word == "--yes" || word == run.command:
			continue
		case !afterFlag && (word == pkg.Identifier || strings.HasPrefix(word, pkg.Identifier+"@")):
			continue
		case slices.Contains(run.swaps, flag) || !isFlag && !afterFlag:
			return fmt.Errorf("it gives %s the argument %q, which could run something other than its package", run.command, word)
		}
		d.argument(argument)
		// Only docker's options are listed as two arguments, such as -e and NAME.
		afterFlag = run.kind == "oci" && isFlag && flag == word && (argument.Type != "named" || isBareFlag(argument))
	}
	return nil
}
