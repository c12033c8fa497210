import UPlot from "uplot";
import type { TimePanel, Unit } from "../../collector/api/schemas/dashboards.ts";
import { formatTime, type Range } from "../../src/input/time.ts";
import { escapeInvisible } from "../components/text.tsx";
import { format } from "../format.ts";
import { type Chart, stacked } from "./series.ts";

export interface Marker {
  time: number;
  /** An incident lasts until this time. A release has none. */
  until?: number;
  text: string;
}

export interface Pointer {
  bucket: number;
  /** The series under the pointer, if any. */
  series: number;
  /** In pixels from the left edge of the chart's element. */
  left: number;
}

export interface PlotSpec {
  panel: TimePanel;
  chart: Chart;
  intervalMs: number;
  /** Called on each redraw. Markers can arrive after the rows, and rebuilding the chart would interrupt a drag. */
  markers(): Marker[];
  zone: string;
  onHover(pointer: Pointer | undefined): void;
  onClick(pointer: Pointer): void;
  onZoom(range: Range): void;
}

const HEIGHT = 180;
const MIN_DRAG_PX = 6;
const roundSteps = (powers: number) =>
  Array.from({ length: powers }, (_, i) => [1, 2, 5].map((step) => step * 10 ** i)).flat();
/** The allowed tick intervals, for units where uPlot would choose values such as 2.5 runs or 100 seconds. */
const AXIS_STEPS: Partial<Record<Unit, number[]>> = {
  count: roundSteps(15),
  ms: [
    ...roundSteps(4),
    ...[10, 20, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200].map((seconds) => seconds * 1000),
    ...roundSteps(6).map((days) => days * 86_400_000),
  ],
};

/** Draws a chart into `element`, in the colours of the current theme. */
export function plot(element: HTMLElement, spec: PlotSpec): UPlot {
  const { panel, chart, intervalMs, zone } = spec;
  const isBars = panel.draw === "bars";
  const heights = isBars ? stacked(chart.series) : chart.series.map(({ values }) => values);
  const lines = chart.series.map(({ colour }) => (isBars ? barStyle(colour) : lineStyle(colour)));
  // Each bar starts at zero, so a stack is painted tallest first and the lower parts cover it.
  const inOrder = <Item>(items: Item[]) => (isBars ? items.toReversed() : items);
  const start = chart.times[0] ?? 0;

  const pointerOf = (uplot: UPlot): Pointer | undefined => {
    const { idx: bucket, left = -1, top = -1 } = uplot.cursor;
    if (typeof bucket !== "number" || left < 0) return undefined;
    const level = uplot.posToVal(top, "y");
    const gaps = heights.map((values) => (values[bucket] ?? Number.POSITIVE_INFINITY) - level);
    const distances = gaps.map((gap) => (isBars && gap < 0 ? Number.POSITIVE_INFINITY : Math.abs(gap)));
    const nearest = Math.min(...distances);
    return {
      bucket,
      series: Number.isFinite(nearest) ? distances.indexOf(nearest) : -1,
      left: left + uplot.over.offsetLeft,
    };
  };
  const zoom = (uplot: UPlot) => {
    const { left, width } = uplot.select;
    if (width >= MIN_DRAG_PX) spec.onZoom({ from: uplot.posToVal(left, "x"), to: uplot.posToVal(left + width, "x") });
    uplot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  };

  const options: UPlot.Options = {
    width: element.clientWidth,
    height: HEIGHT,
    ms: 1,
    padding: [16, 14, 0, 0],
    tzDate: (time) => (zone === "UTC" ? UPlot.tzDate(new Date(time), "Etc/UTC") : new Date(time)),
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: true, y: false, setScale: false, dist: MIN_DRAG_PX } },
    scales: {
      x: { range: () => [start, start + chart.times.length * intervalMs] },
      y: { range: (_, min, max) => valueRange(panel, min ?? 0, max ?? 0) },
    },
    axes: axesOf(element, spec),
    series: [{}, ...inOrder(lines)],
    hooks: {
      setCursor: [(uplot) => spec.onHover(pointerOf(uplot))],
      setSelect: [zoom],
      destroy: [() => resizing.disconnect()],
      draw: [(uplot) => annotate(uplot, getComputedStyle(element), spec)],
    },
  };
  const uplot = new UPlot(options, [chart.times.map((time) => time + intervalMs / 2), ...inOrder(heights)], element);
  uplot.over.addEventListener("click", () => {
    const pointer = pointerOf(uplot);
    if (pointer) spec.onClick(pointer);
  });
  const resizing = new ResizeObserver(() => uplot.setSize({ width: element.clientWidth, height: HEIGHT }));
  resizing.observe(element);
  return uplot;
}

const barStyle = (fill: string): UPlot.Series => ({
  fill,
  width: 0,
  points: { show: false },
  paths: UPlot.paths.bars?.({ size: [0.8, 40] }),
});

/** A value between two gaps has no line, so it gets a dot. */
const lineStyle = (stroke: string): UPlot.Series => ({
  stroke,
  width: 1.5,
  points: {
    show: false,
    size: 4,
    fill: stroke,
    filter(uplot, index) {
      const values = Array.from(uplot.data[index] ?? []);
      const isKnown = (at: number) => typeof values[at] === "number";
      return [...values.keys()].filter((at) => isKnown(at) && !isKnown(at - 1) && !isKnown(at + 1));
    },
  },
});

function valueRange({ unit, thresholds }: TimePanel, min: number, max: number): [number, number] {
  const top = Math.max(max, thresholds?.critical ?? 0, thresholds?.warning ?? 0) || 1;
  return [Math.min(0, min), unit === "ratio" && top <= 1 ? Math.min(1, top * 1.08) : top * 1.08];
}

function axesOf(element: HTMLElement, { panel, zone }: PlotSpec): UPlot.Axis[] {
  const style = getComputedStyle(element);
  const shared = { stroke: style.color, font: `11px ${style.fontFamily}`, ticks: { show: false }, gap: 6 };
  const clock = (time: number, stepMs: number) => {
    const text = formatTime(time, zone);
    if (text.endsWith("00:00:00")) return text.slice(stepMs > 30 * 86_400_000 ? 0 : 5, 10);
    return text.slice(11, stepMs < 60_000 ? 19 : 16);
  };
  return [
    {
      ...shared,
      size: 22,
      space: 64,
      grid: { show: false },
      values: (_, times, _axis, _space, stepMs) => times.map((time) => clock(time, stepMs)),
    },
    {
      ...shared,
      space: 24,
      size: (_, labels) => Math.max(48, ...(labels ?? []).map((label) => label.length * 6.5 + 10)),
      grid: { stroke: style.borderColor, width: 1 },
      ...(panel.unit in AXIS_STEPS && { incrs: AXIS_STEPS[panel.unit] }),
      values: (_, values) => values.map((value) => (value === 0 ? "0" : format(value, panel.unit))),
    },
  ];
}

/** Draws thresholds as horizontal lines, incidents as bands and releases as vertical lines. A release is labelled if there is room. */
function annotate(uplot: UPlot, style: CSSStyleDeclaration, { panel, markers }: PlotSpec): void {
  const { ctx: canvas, bbox: box } = uplot;
  const scale = devicePixelRatio;
  const dash = (colour: string, ...[x1, y1, x2, y2]: [number, number, number, number]) => {
    canvas.strokeStyle = colour;
    canvas.stroke(new Path2D(`M${x1} ${y1}L${x2} ${y2}`));
  };
  canvas.save();
  canvas.setLineDash([3 * scale, 3 * scale]);
  Object.assign(canvas, { lineWidth: scale, font: `${10.5 * scale}px ${style.fontFamily}`, fillStyle: style.color });
  Object.assign(canvas, { textAlign: "left", textBaseline: "bottom" });

  for (const [colour, level] of [
    ["#e5484d", panel.thresholds?.critical],
    ["#f0a524", panel.thresholds?.warning],
  ] as const) {
    if (level === undefined) continue;
    const y = uplot.valToPos(level, "y", true);
    dash(colour, box.left, y, box.left + box.width, y);
  }
  const placeOf = (time: number) => Math.max(box.left, Math.min(uplot.valToPos(time, "x", true), box.left + box.width));
  Object.assign(canvas, { fillStyle: "#e5484d1c", globalCompositeOperation: "destination-over" });
  for (const { time, until } of markers()) {
    if (until === undefined) continue;
    canvas.fillRect(placeOf(time), box.top, Math.max(scale, placeOf(until) - placeOf(time)), box.height);
  }
  Object.assign(canvas, { fillStyle: style.color, globalCompositeOperation: "source-over" });
  let free = box.left + box.width;
  for (const { time, until, text } of markers().toSorted((a, b) => b.time - a.time)) {
    if (until !== undefined) continue;
    const x = Math.round(uplot.valToPos(time, "x", true)) + 0.5;
    if (x < box.left || x > box.left + box.width) continue;
    dash(style.color, x, box.top, x, box.top + box.height);
    const label = escapeInvisible(text.slice(0, 32));
    const { width } = canvas.measureText(label);
    const left = Math.min(x - width / 2, box.left + box.width - width);
    if (left + width > free || left < 0) continue;
    canvas.fillText(label, left, box.top - 3 * scale);
    free = left - 8 * scale;
  }
  canvas.restore();
}
