package export

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
)

// word is one of the target's own constants, which needs no quotes.
type word string

// writeYAML writes an object with each line indented. Any error of w is left to its Flush.
func writeYAML(w *bufio.Writer, o object, indent string) error {
	var encoded strings.Builder
	encoder := yaml.NewEncoder(text.Escaping(&encoded))
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := errors.Join(encoder.Encode(yamlNode(o)), encoder.Close())
	for line := range strings.Lines(encoded.String()) {
		put(w, indent, line)
	}
	return err
}

// yamlNode asks for quotes around every string. The library would quote by one version of YAML, and the
// targets read others, in which "no", "1_000" or a MAC of decimal digits is no string.
func yamlNode(value any) *yaml.Node {
	switch v := value.(type) {
	case object:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			node.Content = append(node.Content, yamlKey(key), yamlNode(v[key]))
		}
		return node
	case []any:
		return &yaml.Node{Kind: yaml.SequenceNode, Content: column.Of(v, yamlNode)}
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: v}
	case untemplated:
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Tag: "!unsafe", Value: v.Text}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}

var (
	plainKey  = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
	yamlWords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

func yamlKey(key string) *yaml.Node {
	if plainKey.MatchString(key) && !slices.Contains(yamlWords, strings.ToLower(key)) {
		return yamlNode(word(key))
	}
	return yamlNode(key)
}
