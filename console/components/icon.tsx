const PATHS = {
  agent: "M3 5.5h10v7H3zM8 5.5V3M6 8.5v1M10 8.5v1",
  model: "M8 2l1.6 4.4L14 8l-4.4 1.6L8 14l-1.6-4.4L2 8l4.4-1.6z",
  tool: "M3 4.5L6.5 8 3 11.5M8.5 11.5H13",
  route: "M2 8h4l3-3.5h5M6 8l3 3.5h5",
  retrieval: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5l3 3",
  check: "M3 3h10v10H3zM5.5 8l2 2 3-4",
  approval: "M8 2.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5zM3 13.5c.5-4.5 9.5-4.5 10 0",
  other: "M8 6a2 2 0 100 4 2 2 0 000-4z",
  database: "M3 4c0-2 10-2 10 0s-10 2-10 0v8c0 2 10 2 10 0V4M3 8c0 2 10 2 10 0",
  http: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM2.5 8h11M8 2.5c-3 3-3 8 0 11M8 2.5c3 3 3 8 0 11",
  queue: "M3 4.5h10M3 8h10M3 11.5h6",
  rpc: "M3 5.5h10L10.5 3M13 10.5H3L5.5 13",
  down: "M4.5 6.5L8 10l3.5-3.5",
  right: "M6.5 4.5L10 8l-3.5 3.5",
  refresh: "M13 8a5 5 0 11-1.8-3.8L13 6M13 2.5V6H9.5",
  clock: "M8 2.5a5.5 5.5 0 100 11 5.5 5.5 0 000-11zM8 5v3l2 1.5",
  copy: "M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1",
  done: "M3 8.5l3.2 3L13 4.5",
  info: "M8 2a6 6 0 100 12A6 6 0 008 2zM8 7.5V11M8 5.2v.1",
};

export const Icon = ({ name }: { name: keyof typeof PATHS }) => (
  <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
