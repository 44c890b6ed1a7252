package dashboards

import (
	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/xychart"

	"github.com/muster/muster/pkg/inventory"
)

// unit is one of Grafana's ids.
type unit string

const (
	count     unit = "locale" // 4,500 and not 4.5 K
	number    unit = "short"
	seconds   unit = "s"
	share     unit = "percentunit"
	eachSec   unit = "cps"
	packets   unit = "pps"
	byteCount unit = "bytes"
)

type panel struct {
	title, description string
	unit               unit
	queries            []query
	look               look
	id, width          uint32
}

// look is how a panel is drawn.
type look struct {
	builder cog.Builder[dashboard.Panel]
	height  uint32
	// instant asks for the present only. The last value of a range may be long out of date.
	instant bool
}

func show(l look, title string, u unit, description string, queries ...query) panel {
	return panel{title: title, description: description, unit: u, queries: queries, look: l}
}

// Build fills in what all kinds of panel have in common.
func (p panel) Build() (dashboard.Panel, error) {
	built, err := p.look.builder.Build()
	if err != nil {
		return built, err
	}
	built.Id, built.Title, built.Description, built.Datasource = &p.id, &p.title, &p.description, new(dataSource())
	built.GridPos = &dashboard.GridPos{W: p.width, H: p.look.height}
	built.FieldConfig.Defaults.Unit = new(string(p.unit))
	if built.FieldConfig.Overrides == nil {
		built.FieldConfig.Overrides = []dashboard.DashboardFieldConfigSourceOverrides{}
	}
	if built.Type == "xychart" {
		// Without a version, Grafana takes the options for those of before 11.1, and rewrites them.
		built.PluginVersion = new("11.1.0")
	}
	for i, q := range p.queries {
		target := prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Datasource(dataSource()).
			Expr(q.expr).LegendFormat(q.legend).Range()
		if p.look.instant {
			target.Instant()
		}
		query, err := target.Build()
		if err != nil {
			return built, err
		}
		built.Targets = append(built.Targets, query)
	}
	return built, nil
}

// step is the colour of the values from a threshold upwards.
func step(from float64, colour string) dashboard.Threshold {
	return dashboard.Threshold{Value: &from, Color: colour}
}

func thresholds(base string, steps ...dashboard.Threshold) *dashboard.ThresholdsConfigBuilder {
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
		Steps(append([]dashboard.Threshold{{Color: base}}, steps...))
}

func colours(mode dashboard.FieldColorModeId) *dashboard.FieldColorBuilder {
	return dashboard.NewFieldColorBuilder().Mode(mode)
}

func lastValue() *common.ReduceDataOptionsBuilder {
	return common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})
}

func legend() *common.VizLegendOptionsBuilder {
	return common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).
		Placement(common.LegendPlacementBottom).Calcs([]string{})
}

func tooltip(mode common.TooltipDisplayMode) *common.VizTooltipOptionsBuilder {
	return common.NewVizTooltipOptionsBuilder().Mode(mode).Sort(common.SortOrderDescending)
}

// bigNumber shows the present value, or the text if there is none.
func bigNumber(absent, colour string, steps ...dashboard.Threshold) look {
	return look{height: 4, instant: true, builder: stat.NewPanelBuilder().NoValue(absent).ReduceOptions(lastValue()).
		GraphMode(common.BigValueGraphModeNone).Orientation(common.VizOrientationAuto).
		ColorScheme(colours(dashboard.FieldColorModeIdThresholds)).Thresholds(thresholds(colour, steps...))}
}

func barBuilder(colour string, steps ...dashboard.Threshold) *bargauge.PanelBuilder {
	return bargauge.NewPanelBuilder().Min(0).NoValue("None").ReduceOptions(lastValue()).
		Orientation(common.VizOrientationHorizontal).DisplayMode(common.BarGaugeDisplayModeBasic).
		NamePlacement(common.BarGaugeNamePlacementLeft).Legend(legend().ShowLegend(false)).
		ColorScheme(colours(dashboard.FieldColorModeIdThresholds)).Thresholds(thresholds(colour, steps...))
}

func bars(colour string) look { return look{barBuilder(colour), 8, true} }

// nameBy makes a label the display name. Without one, Grafana hides the name of a lone bar.
func nameBy(label string) string { return "${__field.labels." + label + "}" }

func reasonBars(colour string) look {
	return look{barBuilder(colour).DisplayName(nameBy("reason")), 8, true}
}

func checkBars(colour string) look {
	return look{barBuilder(colour).DisplayName(nameBy("check")), 8, true}
}

// fillBars turns red where the alert fires.
func fillBars(label string) look {
	return look{barBuilder("green", step(0.75, "orange"), step(0.9, "red")).Max(1).DisplayName(nameBy(label)), 6, true}
}

func lineBuilder() *timeseries.PanelBuilder {
	// Points show a value that has a gap on both sides.
	return timeseries.NewPanelBuilder().Min(0).LineWidth(2).FillOpacity(8).ShowPoints(common.VisibilityModeAuto).
		ColorScheme(colours(dashboard.FieldColorModeIdPaletteClassic)).
		Legend(legend()).Tooltip(tooltip(common.TooltipDisplayModeMulti))
}

func lines() look { return look{lineBuilder(), 8, false} }

// troubleLines is for a query that gives nothing while all is well.
func troubleLines() look { return look{lineBuilder().NoValue("None"), 8, false} }

// colouredLines gives each name the colour at its place in the palette, in every panel.
func colouredLines[Name ~string](names []Name, palette ...string) look {
	builder := lineBuilder()
	for i, name := range names {
		colour := dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &palette[i]}
		builder.OverrideByName(string(name), []dashboard.DynamicConfigValue{{Id: "color", Value: colour}})
	}
	return look{builder, 8, false}
}

func phaseLines() look {
	return colouredLines(append(inventory.Phases(), inventory.PhaseInspection),
		"purple", "blue", "super-light-blue", "yellow", "orange", "green", "text")
}

// fleetSize names the series on the horizontal axis of a scatter.
const fleetSize = "BMCs ingested"

// scatter plots the other series against fleetSize, a point for each moment.
func scatter() look {
	x := xychart.NewMatcherConfigBuilder().Id("byName").Options(fleetSize)
	series := xychart.NewXYSeriesConfigBuilder().X(xychart.NewXychartXYSeriesConfigXBuilder().Matcher(x))
	byTime := map[string]string{"byField": "Time", "mode": "outer"}
	return look{height: 9, builder: xychart.NewPanelBuilder().Min(0).Show(xychart.XYShowModePoints).
		Mapping(xychart.SeriesMappingAuto).Series([]cog.Builder[xychart.XYSeriesConfig]{series}).
		WithTransformation(dashboard.DataTransformerConfig{Id: "joinByField", Options: byTime}).
		OverrideByName(fleetSize, []dashboard.DynamicConfigValue{{Id: "unit", Value: count}}).
		ColorScheme(colours(dashboard.FieldColorModeIdPaletteClassic)).
		Legend(legend()).Tooltip(tooltip(common.TooltipDisplayModeSingle))}
}
