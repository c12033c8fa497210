import { DateTime } from "luxon";
import { formatTime } from "../../input/time.ts";
import type { Chart } from "./document.ts";
import { escapeMarkup } from "./printable.ts";

const WIDTH = 980;
const LEFT = 58;
const RIGHT = WIDTH - 22;
const PLOT_HEIGHT = 120;
const LINE_HEIGHT = 13;
const MAX_TICKS = 10;
const TICK_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10_080, 43_200];

/**
 * Draws stacked bars over time as static SVG, so that the chart also shows in mail clients and previews, which run no
 * scripts.
 */
export function chartSvg({ title, from, stepMs, zone, format, series, band, marks }: Chart): string {
  const bars = series[0]?.values.length ?? 0;
  const to = from + bars * stepMs;
  const below = (at: number, layers: number) =>
    series.slice(0, layers).reduce((sum, { values }) => sum + (values[at] ?? 0), 0);
  const highest = roundedUp(Math.max(0, ...Array.from({ length: bars }, (_, at) => below(at, series.length))));
  const top = 10 + LINE_HEIGHT * marks.length;
  const bottom = top + PLOT_HEIGHT;
  const x = (time: number) => tenths(LEFT + (RIGHT - LEFT) * Math.min(1, Math.max(0, (time - from) / (to - from))));
  const y = (value: number) => tenths(bottom - (PLOT_HEIGHT * value) / highest);

  const shapes = [0, highest / 2, highest].flatMap((value) => [
    tag("line", { x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
    tag("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, escapeMarkup(format(value))),
  ]);
  if (band) {
    const width = tenths(x(band.to) - x(band.from));
    shapes.push(tag("rect", { class: "band", x: x(band.from), y: top, width, height: PLOT_HEIGHT }));
  }
  const width = tenths((0.85 * (RIGHT - LEFT)) / bars);
  for (const [layer, { name, tone, values }] of series.entries()) {
    for (const [at, value] of values.entries()) {
      if (!value) continue;
      const time = from + at * stepMs;
      const hint = tag("title", {}, escapeMarkup(`${formatTime(time, zone)}, ${name}: ${format(value)}`));
      const height = tenths((PLOT_HEIGHT * value) / highest);
      shapes.push(tag("rect", { class: tone, x: x(time), y: y(below(at, layer + 1)), width, height }, hint));
    }
  }
  for (const { time, label } of ticks(from, to, zone)) {
    shapes.push(tag("line", { x1: x(time), x2: x(time), y1: bottom, y2: bottom + 4 }));
    shapes.push(tag("text", { x: x(time), y: bottom + 17, "text-anchor": "middle" }, label));
  }
  for (const [row, { time, label }] of marks.entries()) {
    const height = 14 + row * LINE_HEIGHT;
    const side = x(time) > WIDTH / 2 ? { dx: -4, "text-anchor": "end" } : { dx: 4, "text-anchor": "start" };
    const line = tag("line", { x1: x(time), x2: x(time), y1: height - 9, y2: bottom });
    shapes.push(
      tag("g", { class: "mark" }, line + tag("text", { x: x(time), y: height, ...side }, escapeMarkup(label))),
    );
  }
  return tag("svg", { viewBox: `0 0 ${WIDTH} ${bottom + 24}`, role: "img", "aria-label": title }, shapes.join(""));
}

const tenths = (value: number): number => Math.round(value * 10) / 10;

function tag(name: string, attributes: Record<string, string | number>, markup = ""): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${escapeMarkup(String(value))}"`);
  return `<${name}${written.join("")}>${markup}</${name}>`;
}

/** Rounds up to a number whose half is also round, for the axis labels. */
function roundedUp(value: number): number {
  if (value === 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 4, 6, 8].find((multiple) => multiple * unit >= value * 0.9999) ?? 10);
}

function ticks(from: number, to: number, zone: string): { time: number; label: string }[] {
  const least = (to - from) / 60_000 / MAX_TICKS;
  const minutes = TICK_MINUTES.find((each) => each >= least) ?? 1440 * Math.ceil(least / 1440);
  const step = minutes < 1440 ? { minutes } : { days: minutes / 1440 };
  const found = [];
  for (let date = DateTime.fromMillis(from, { zone }).startOf("day"); date.toMillis() <= to; date = date.plus(step)) {
    const label = date.toFormat(date.hour + date.minute === 0 ? "d LLL" : "HH:mm", { locale: "en" });
    if (date.toMillis() >= from) found.push({ time: date.toMillis(), label });
  }
  return found;
}
