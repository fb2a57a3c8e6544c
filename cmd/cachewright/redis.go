package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/cachewright/cachewright/runtime/operator"
)

const (
	urlVariable       = "CACHEWRIGHT_REDIS_URL"
	namespaceVariable = "CACHEWRIGHT_NAMESPACE"
)

const redisUsage = `usage: cachewright redis [flags] COMMAND

  status                                 list the live instances, their reads, modes and filters, and slow holders
  mode NAME on|verify|writes-only|reset  override the mode on every instance, until reset
  invalidate NAME                        drop what is cached, as a write would

Each command fails if it reaches no live instance.
NAME is a repository (Products), a get method (Products.ByID), or '*' for everything.

The URL is redis://USER:PASSWORD@HOST:PORT/DB for one node or any node of a cluster, and rediss:// with TLS.
For Sentinel it is redis://HOST:PORT?master_name=NAME&username=USER&password=PASSWORD, with the Sentinels' own
user and password, if any, before HOST. Each &addr=HOST:PORT adds a Sentinel, or a node of a cluster.

`

// redisCommand is one run of "cachewright redis".
type redisCommand struct {
	server    server
	namespace string
	json      bool
	words     []string
	stdout    io.Writer
}

var redisOperands = map[string]int{"status": 0, "mode": 2, "invalidate": 1}

func runRedis(args []string, stdout, stderr io.Writer) int {
	c := redisCommand{stdout: stdout}
	// A URL in the wrong place is quoted by the complaint about it.
	stderr = withoutPasswords(stderr, append([]string{os.Getenv(urlVariable)}, args...))
	flags := flag.NewFlagSet("cachewright redis", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprint(stderr, redisUsage)
		flags.PrintDefaults()
	}
	flags.StringVar(&c.server.url, "url", "",
		"the `URL` of Redis (default $"+urlVariable+", which keeps a password out of the process list)")
	flags.StringVar(&c.namespace, "namespace", "", "the program's Options.Namespace (default $"+namespaceVariable+")")
	flags.BoolVar(&c.json, "json", false, "print the status as JSON, with durations in nanoseconds")
	flags.StringVar(&c.server.authority, "cacert", "", "a PEM `file` of authorities to trust in place of the system's")
	flags.StringVar(&c.server.certificate, "cert", "", "a PEM `file` with the client's certificate")
	flags.StringVar(&c.server.key, "key", "", "a PEM `file` with its key, if that is apart")
	// Flags may also follow the command.
	for len(args) > 0 {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return 0
		} else if err != nil {
			return exitUsage
		}
		args = flags.Args()
		if len(args) > 0 {
			c.words, args = append(c.words, args[0]), args[1:]
		}
	}
	c.server.url = strings.TrimSpace(cmp.Or(c.server.url, os.Getenv(urlVariable)))
	c.namespace = cmp.Or(c.namespace, os.Getenv(namespaceVariable))

	if err := c.check(); err != nil {
		fmt.Fprintf(stderr, "cachewright: %v\n", err)
		flags.Usage()
		return exitUsage
	}
	if err := c.run(); err != nil {
		fmt.Fprintln(stderr, "cachewright:", strings.TrimPrefix(c.server.dialer.explain(err).Error(), "cachewright: "))
		return exitFailed
	}
	return 0
}

func (c *redisCommand) check() error {
	if len(c.words) == 0 {
		return errors.New("give a command")
	}
	switch operands, known := redisOperands[c.words[0]]; {
	case !known:
		return fmt.Errorf("%q is not a command", c.words[0])
	case len(c.words) != 1+operands:
		return fmt.Errorf("%s takes %s, not %d", c.words[0], counted(operands, "argument"), len(c.words)-1)
	case c.json && c.words[0] != "status":
		return errors.New("-json is for status")
	case c.server.url == "":
		return errors.New("give -url, or set " + urlVariable)
	case c.namespace == "":
		return errors.New("give -namespace, or set " + namespaceVariable)
	}
	return nil
}

func (c *redisCommand) run() error {
	client, err := c.server.client()
	if err != nil {
		return err
	}
	defer client.Close()
	namespace, err := operator.Open(client, c.namespace)
	if err != nil {
		return err
	}
	defer namespace.Close()

	switch c.words[0] {
	case "mode":
		return c.setMode(namespace, c.words[1], c.words[2])
	case "invalidate":
		return c.invalidate(namespace, c.words[1])
	}
	return c.status(namespace)
}

func (c *redisCommand) status(namespace *operator.Namespace) error {
	status, err := namespace.Status()
	if err != nil {
		return err
	}
	if c.json {
		encoder := json.NewEncoder(c.stdout)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(status)
	} else {
		err = printStatus(c.stdout, status)
	}
	if err == nil && len(status.Instances) == 0 {
		return namespace.NobodyAlive()
	}
	return err
}

func (c *redisCommand) invalidate(namespace *operator.Namespace, name string) error {
	if err := namespace.Invalidate(name); err != nil {
		return err
	}
	fmt.Fprintf(c.stdout, "%s: invalidated on every instance\n", name)
	return nil
}

func (c *redisCommand) setMode(namespace *operator.Namespace, name, mode string) error {
	confirmed, silent, err := namespace.SetMode(name, mode)
	if err != nil {
		return err
	}
	live := len(confirmed) + len(silent)
	if live == 0 {
		return fmt.Errorf("%w. The mode is stored for instances that start there later", namespace.NobodyAlive())
	}
	fmt.Fprintf(c.stdout, "%s: %s on %d of %s\n", name, mode, len(confirmed), counted(live, "instance"))
	for _, instance := range silent {
		fmt.Fprintf(c.stdout, "%s has not confirmed: if it still runs, it takes the mode when it next reaches Redis\n",
			printable(instance))
	}
	if len(confirmed) == 0 {
		return errors.New("no instance has confirmed the mode")
	}
	return nil
}
