import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { TimePanel } from "../../collector/api/schemas/dashboards.ts";
import { formatTime } from "../../src/input/time.ts";
import { Empty } from "../components/status-messages.tsx";
import { shortText } from "../components/text.tsx";
import { duration, formatFigure, nameOrNone } from "../format.ts";
import { absoluteRange } from "../state/filters.ts";
import { currentHref, navigate } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import type { HrefFor } from "./links.ts";
import { type Marker, type Pointer, plot } from "./plot.ts";
import { chartOf, MAX_SERIES, type PanelData, type Series } from "./series.ts";

interface Props {
  panel: TimePanel;
  data: PanelData;
  markers: Marker[] | undefined;
  hrefFor: HrefFor;
}

const Name = ({ series }: { series: Series }) => (
  <>
    <span class="swatch" style={{ background: series.colour }} />
    <span class="clip">{shortText(nameOrNone(series.name))}</span>
  </>
);

/** A click opens the runs of that series and time bucket. A drag zooms the whole page to the selected time range. */
export function TimeChart({ panel, data, markers, hrefFor }: Props) {
  const { theme, zone } = preferences.value;
  const { interval_ms: intervalMs } = data;
  const chart = useMemo(() => chartOf(data, panel.hidden), [data]);
  const [pointer, setPointer] = useState<Pointer>();
  const element = useRef<HTMLDivElement>(null);
  const uplot = useRef<ReturnType<typeof plot> | null>(null);
  const latestMarkers = useRef(markers);
  latestMarkers.current = markers;

  useEffect(() => uplot.current?.redraw(false), [markers]);
  useLayoutEffect(() => {
    if (!element.current) return;
    uplot.current = plot(element.current, {
      ...{ panel, chart, intervalMs, zone },
      markers: () => latestMarkers.current ?? [],
      onHover: setPointer,
      onZoom: (range) => navigate(currentHref(absoluteRange(range))),
      onClick({ bucket, series }) {
        const name = chart.series[series]?.name;
        const href = name !== undefined && hrefFor({ series: name }, { figure: name, bucket: chart.times[bucket] });
        if (href) navigate(href);
      },
    });
    return () => {
      uplot.current?.destroy();
      uplot.current = null;
    };
  }, [chart, theme, zone]);

  const isPartial = chart.series.some(({ partial }) => partial.size > 0);
  const isEmpty = chart.series.every(({ values }) => values.every((value) => value === null));
  if (isEmpty && isPartial) return <Empty>The cost is unknown, because no call has a price.</Empty>;
  if (isEmpty)
    return (
      <Empty>
        {panel.draw === "bars" ? "There are none in this time range." : "Nothing was measured in this time range."}
      </Empty>
    );

  const start = pointer && chart.times[pointer.bucket];
  const isOnTheRight = pointer && pointer.left > (element.current?.clientWidth ?? 0) / 2;
  const isInTooltip = (value: number | null | undefined) => panel.draw === "lines" || typeof value === "number";
  return (
    <div class="chart">
      <div ref={element} class={panel.link ? "plot linked" : "plot"} role="img" aria-label={panel.description} />
      {pointer && start !== undefined && (
        <div class={isOnTheRight ? "tooltip flipped" : "tooltip"} style={{ left: `${pointer.left}px` }}>
          <p class="faint">
            {formatTime(start, zone)}, for {duration(intervalMs)}
          </p>
          {chart.series.map(
            (series, index) =>
              isInTooltip(series.values[pointer.bucket]) && (
                <p key={series.name} class={index === pointer.series ? "nearest" : ""}>
                  <Name series={series} />
                  <span class="number">
                    {formatFigure(series.values[pointer.bucket], panel.unit, series.partial.has(pointer.bucket))}
                  </span>
                </p>
              ),
          )}
          {markers
            ?.filter(({ time, until = time }) => until >= start && time < start + intervalMs)
            .map(({ text, until }) => (
              <p key={text}>
                {until === undefined && "Released: "}
                {shortText(text)}
              </p>
            ))}
        </div>
      )}
      <div class="legend">
        {chart.series.map((series) => (
          <a key={series.name} href={hrefFor({ series: series.name }, { figure: series.name })}>
            <Name series={series} />
          </a>
        ))}
      </div>
      {isPartial && <p class="faint caveat">The cost is at least this much, because some calls have no price.</p>}
      {panel.draw === "lines" && chart.series.length >= MAX_SERIES && (
        <p class="faint caveat">At most the {MAX_SERIES} busiest are drawn. Add a filter to see others.</p>
      )}
    </div>
  );
}
