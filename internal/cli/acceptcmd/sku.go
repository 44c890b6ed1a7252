package acceptcmd

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/internal/cli/kit"
	"github.com/muster/muster/internal/operator/sku"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

var oneName = cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
	if strings.TrimSpace(args[0]) == "" {
		return errors.New("the NAME is empty")
	}
	return nil
})

func newSKUCommand() *cobra.Command {
	list := kit.ListCommand("List the SKUs", "  muster sku list", (*client.Client).SKUs, "NAME,ENTRIES,MODEL,PARTS",
		func(s client.StoredSKU) []any { return []any{s.Name, s.Entries, s.Model, countParts(s.SKU)} })
	show := &cobra.Command{
		Use: "show NAME", Short: "Show one SKU", Example: "  muster sku show gb200-a", Args: oneName,
		RunE: kit.Call(func(cmd *cobra.Command, c *client.Client, args []string) (*client.StoredSKU, error) {
			return c.SKU(cmd.Context(), args[0])
		}, describeSKU),
	}
	cmd := kit.Group("sku", "Say what a kind of machine must contain",
		newSKUCreateCommand(), list, show, newSKUImportCommand(), newSKUExportCommand(), newSKUDeleteCommand())
	cmd.Long = "A SKU says what a kind of machine must contain. An entry chooses one by its sku_id, which is\n" +
		"a column of the inventory; `muster expected set KEY --sku NAME` sets it for one entry."
	return cmd
}

func newSKUCreateCommand() *cobra.Command {
	var template client.SKUTemplate
	cmd := &cobra.Command{
		Use: "create NAME --like KEY", Short: "Make a SKU from a good machine", Args: oneName,
		Long: "Make a SKU that asks for the parts of a good machine. It refuses a machine that is unwell, lacks\n" +
			"what like machines have, or has not been read whole. To edit the SKU, export it and import it." +
			kit.KeyHelp,
		Example: "  muster sku create gb200-a --like HOST-A001",
		PreRunE: func(*cobra.Command, []string) error {
			if template.Like == "" {
				return errors.New("give --like: the machine to make it from")
			}
			return nil
		},
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			template.Name = args[0]
			kit.AwaitVerdict(cmd.Context(), c, template.Like)
			changes, err := c.CreateSKU(cmd.Context(), template)
			if err != nil {
				return err
			}
			return showChanges(cmd, changes, func(p *kit.Printer) {
				p.Line("")
				describeSKU(p, &changes.Items[0].StoredSKU)
			})
		}),
	}
	cmd.Flags().StringVar(&template.Like, "like", "", "the `KEY` of a good machine (required)")
	cmd.Flags().StringVar(&template.Description, "description", "", "a `TEXT` for people")
	cmd.Flags().BoolVar(&template.Replace, "replace", false, "overwrite a SKU of this name")
	return cmd
}

func newSKUImportCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Store the SKUs of a file", Args: cobra.ExactArgs(1),
		Long: "Store all the SKUs of a file, or none. Each replaces the SKU of its name, and the others stay.\n" +
			"The file is what `muster sku export` writes, or NICo's JSON. For stdin, write -.",
		Example: "  muster sku import skus.toml --dry-run\n  muster sku import skus.toml",
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			data, err := readSKUFile(cmd, args[0])
			if err != nil {
				return err
			}
			skus, warnings, err := sku.Parse(args[0], data)
			if err != nil {
				return fmt.Errorf("nothing was imported:\n%w", err)
			}
			changes, err := c.ImportSKUs(cmd.Context(), skus, dryRun)
			if err != nil {
				return err
			}
			changes.Warnings = append(changes.Warnings, warnings...)
			return showChanges(cmd, changes, func(*kit.Printer) {})
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the file and say what would change")
	return cmd
}

func readSKUFile(cmd *cobra.Command, path string) ([]byte, error) {
	if path != "-" {
		return input.ReadSmallFile(path, sku.MaxFileBytes, "file of SKUs")
	}
	data, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), sku.MaxFileBytes+1))
	if len(data) > sku.MaxFileBytes {
		return nil, errors.New("stdin is too long to be a file of SKUs")
	}
	return data, err
}

func newSKUExportCommand() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use: "export [NAME...]", Short: "Write SKUs, by default all, as a file to edit and import",
		Example: "  muster sku export --file skus.toml\n  muster sku export gb200-a",
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, names []string) error {
			skus, err := fetchSKUs(cmd, c, names)
			if err != nil {
				return err
			}
			out, err := kit.CreateOutput(file, cmd.OutOrStdout(), false)
			if err != nil {
				return err
			}
			defer out.Discard()
			cmd.SetOut(out)
			if err := kit.ShowVerbatim(cmd, client.SKUImport{Items: skus}, sku.Format(skus)); err != nil {
				return err
			}
			return out.Commit()
		}),
	}
	cmd.Flags().StringVarP(&file, "file", "f", "", "write to `FILE` instead of stdout")
	return cmd
}

// fetchSKUs returns the named SKUs, or all if there are no names.
func fetchSKUs(cmd *cobra.Command, c *client.Client, names []string) (skus []inventory.SKU, _ error) {
	for stored, err := range c.SKUs(cmd.Context()) {
		if err != nil {
			return nil, err
		}
		if len(names) == 0 || slices.Contains(names, stored.Name) {
			skus = append(skus, stored.SKU)
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(skus, func(s inventory.SKU) bool { return s.Name == name }) {
			return nil, fmt.Errorf("there is no SKU %q: `muster sku list` shows them", name)
		}
	}
	if len(skus) == 0 {
		return nil, errors.New("there are no SKUs: `muster sku create` makes one")
	}
	return skus, nil
}

func newSKUDeleteCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "delete NAME", Short: "Delete a SKU", Example: "  muster sku delete gb200-a", Args: oneName,
		RunE: kit.WithClient(func(cmd *cobra.Command, c *client.Client, args []string) error {
			changes, err := c.DeleteSKU(cmd.Context(), args[0], force)
			if err != nil {
				return err
			}
			return showChanges(cmd, changes, func(*kit.Printer) {})
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "delete it even if entries name it")
	return cmd
}

// showChanges prints what became of each SKU, and then more. The warnings come last, where they are seen.
func showChanges(cmd *cobra.Command, changes *client.SKUChanges, more func(*kit.Printer)) error {
	err := kit.Show(cmd, changes, func(p *kit.Printer) {
		for _, change := range changes.Items {
			p.Line("SKU %s: %s. Entries that name it: %d.", change.Name, change.Outcome, change.Entries)
		}
		if changes.DryRun {
			p.Line("This was a dry run, so nothing was stored.")
		}
		more(p)
	})
	for _, warning := range changes.Warnings {
		kit.Warn(cmd, "warning: %s", warning)
	}
	return err
}

func describeSKU(p *kit.Printer, s *client.StoredSKU) {
	p.Field("Name", s.Name)
	p.Field("Description", s.Description)
	p.Field("Model", s.Model)
	p.Field("Entries", s.Entries)
	p.Line("")
	p.Header("PART,COUNT,MODEL,PART NUMBER,CAPACITY,PCIE")
	for _, part := range s.Parts {
		var width string
		if part.Lanes > 0 {
			width = fmt.Sprint("x", part.Lanes)
		}
		p.Row(part.Kind, part.Count, part.Model, part.PartNumber, sku.Capacity(part.Kind, part.CapacityBytes), width)
	}
}

// countParts gives such words as "2 cpu, 16 memory".
func countParts(s inventory.SKU) string {
	counts := map[inventory.PartKind]int{}
	for _, part := range s.Parts {
		counts[part.Kind] += part.Count
	}
	var words []string
	for _, kind := range inventory.PartKinds() {
		if n, named := counts[kind]; named {
			words = append(words, fmt.Sprintf("%d %s", n, kind))
		}
	}
	return strings.Join(words, ", ")
}
