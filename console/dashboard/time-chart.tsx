import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { TimePanel } from "../../dashboards/definition.ts";
import { formatTime } from "../../src/input/time.ts";
import { Empty } from "../components/status-messages.tsx";
import { line } from "../components/text.tsx";
import { duration, format, named } from "../format.ts";
import { pinned } from "../hooks/use-time-range.ts";
import { go, here } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import type { Answer, HrefFor } from "./panel.tsx";
import { type Marker, type Pointer, plot } from "./plot.ts";
import { chartOf, type Series } from "./series.ts";

interface Props {
  panel: TimePanel;
  answer: Answer;
  markers: Marker[] | undefined;
  hrefFor: HrefFor;
}

const Name = ({ series }: { series: Series }) => (
  <>
    <span class="swatch" style={{ background: series.colour }} />
    <span class="clip">{line(named(series.name))}</span>
  </>
);

/** A click leads to that bucket's runs, and a drag narrows the page's range. */
export function TimeChart({ panel, answer, markers, hrefFor }: Props) {
  const { theme, zone } = preferences.value;
  const { interval_ms: intervalMs } = answer;
  const chart = useMemo(() => chartOf(answer), [answer]);
  const [pointer, setPointer] = useState<Pointer>();
  const element = useRef<HTMLDivElement>(null);
  const drawn = useRef<ReturnType<typeof plot> | null>(null);
  const latestMarkers = useRef(markers);
  latestMarkers.current = markers;

  useEffect(() => drawn.current?.redraw(false), [markers]);
  useLayoutEffect(() => {
    if (!element.current) return;
    drawn.current = plot(element.current, {
      ...{ panel, chart, intervalMs, zone },
      markers: () => latestMarkers.current ?? [],
      onPoint: setPointer,
      onZoom: (range) => go(here(pinned(range))),
      onPick({ bucket, series }) {
        const from = chart.times[bucket] ?? 0;
        const href = hrefFor({ series: chart.series[series]?.name }, pinned({ from, to: from + intervalMs }));
        if (href) go(href);
      },
    });
    return () => {
      drawn.current?.destroy();
      drawn.current = null;
    };
  }, [chart, theme, zone]);

  if (chart.series.every(({ values }) => values.every((value) => value === null)))
    return <Empty>{panel.draw === "bars" ? "None in this range." : "Nothing was measured in this range."}</Empty>;

  const start = pointer && chart.times[pointer.bucket];
  const isOnTheRight = pointer && pointer.left > (element.current?.clientWidth ?? 0) / 2;
  const seen = (value: number | null | undefined) => panel.draw === "lines" || typeof value === "number";
  return (
    <div class="chart">
      <div ref={element} class={panel.link ? "plot linked" : "plot"} role="img" aria-label={panel.description} />
      {pointer && start !== undefined && (
        <div class={isOnTheRight ? "tooltip leftward" : "tooltip"} style={{ left: `${pointer.left}px` }}>
          <p class="faint">
            {formatTime(start, zone)}, for {duration(intervalMs)}
          </p>
          {chart.series.map(
            (series, index) =>
              seen(series.values[pointer.bucket]) && (
                <p key={series.name} class={index === pointer.series ? "nearest" : ""}>
                  <Name series={series} />
                  <span class="number">{format(series.values[pointer.bucket], panel.unit)}</span>
                </p>
              ),
          )}
          {markers
            ?.filter(({ time }) => time >= start && time < start + intervalMs)
            .map(({ text }) => (
              <p key={text}>Released: {line(text)}</p>
            ))}
        </div>
      )}
      <div class="legend">
        {chart.series.map((series) => (
          <a key={series.name} href={hrefFor({ series: series.name })}>
            <Name series={series} />
          </a>
        ))}
      </div>
    </div>
  );
}
