import type { Dashboard } from "./definition.ts";
import { capacity } from "./panels/capacity.ts";
import { failures } from "./panels/failures.ts";
import { models } from "./panels/models.ts";
import { outcomes } from "./panels/outcomes.ts";
import { overview } from "./panels/overview.ts";
import { people } from "./panels/people.ts";
import { pipeline } from "./panels/pipeline.ts";
import { safety } from "./panels/safety.ts";
import { tools } from "./panels/tools.ts";
import type { DashboardSettings } from "./settings.ts";

// biome-ignore format: one dashboard to a line
export const dashboards = (settings: DashboardSettings): Dashboard[] => [
  overview(settings),
  failures,
  capacity,
  models,
  tools,
  outcomes,
  safety,
  people(settings),
  pipeline,
];
