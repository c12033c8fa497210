import type { Route } from "./route.ts";
import { alertHistoryRoute, alertsRoute, receiversRoute, receiverTestRoute } from "./routes/alerts.ts";
import { checksRoute, feedbackRoute } from "./routes/annotations.ts";
import { arrivalsRoute } from "./routes/arrivals.ts";
import { attributeKeysRoute, attributeValuesRoute } from "./routes/attributes.ts";
import { auditRoute } from "./routes/audit.ts";
import { backupRoute } from "./routes/backup.ts";
import { breakdownRoute } from "./routes/breakdown.ts";
import { conversationRoute, conversationsRoute } from "./routes/conversations.ts";
import { dashboardQueryRoute, dashboardsRoute } from "./routes/dashboards.ts";
import { deleteRoute } from "./routes/delete.ts";
import { exportRoute } from "./routes/export.ts";
import { flushRoute } from "./routes/flush.ts";
import { healthRoute } from "./routes/health.ts";
import { incidentMarkersRoute, incidentsRoute } from "./routes/incidents.ts";
import { judgeRoute, judgeTryRoute } from "./routes/judge.ts";
import { changeProblemRoute, changeProblemsRoute, problemRoute, problemsRoute } from "./routes/problems.ts";
import { promptRoute, promptsRoute } from "./routes/prompts.ts";
import { queriesRoute, queryRoute } from "./routes/queries.ts";
import { relabelRoute } from "./routes/relabel.ts";
import { consistencyRoute, coverageRoute, gateRoute, postmortemRoute } from "./routes/reports.ts";
import { REVIEW_ROUTES } from "./routes/reviews.ts";
import { ruleCheckRoute } from "./routes/rule-check.ts";
import { runRoute, runsRoute } from "./routes/runs.ts";
import { sendersRoute } from "./routes/senders.ts";
import { sessionRoute } from "./routes/session.ts";
import { createSilenceRoute, endSilenceRoute, silencesRoute } from "./routes/silences.ts";
import { otherSpansRoute } from "./routes/spans.ts";
import { sqlRoute, viewsRoute } from "./routes/sql.ts";
import { trialEndingsRoute, trialNumbersRoute } from "./routes/trials.ts";

// biome-ignore format: one route to a line
export const ROUTES: Route[] = [
  sqlRoute,
  viewsRoute,
  flushRoute,
  runsRoute,
  runRoute,
  otherSpansRoute,
  attributeKeysRoute,
  attributeValuesRoute,
  exportRoute,
  problemsRoute,
  problemRoute,
  changeProblemRoute,
  changeProblemsRoute,
  conversationsRoute,
  conversationRoute,
  breakdownRoute,
  promptsRoute,
  promptRoute,
  checksRoute,
  feedbackRoute,
  ...REVIEW_ROUTES,
  dashboardsRoute,
  dashboardQueryRoute,
  alertsRoute,
  alertHistoryRoute,
  ruleCheckRoute,
  receiversRoute,
  receiverTestRoute,
  silencesRoute,
  createSilenceRoute,
  endSilenceRoute,
  healthRoute,
  sessionRoute,
  sendersRoute,
  arrivalsRoute,
  judgeRoute,
  judgeTryRoute,
  relabelRoute,
  deleteRoute,
  backupRoute,
  auditRoute,
  queriesRoute,
  queryRoute,
  incidentsRoute,
  incidentMarkersRoute,
  postmortemRoute,
  consistencyRoute,
  gateRoute,
  coverageRoute,
  trialNumbersRoute,
  trialEndingsRoute,
];
