import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import type { Dashboard, DashboardList } from "../collector/api/schemas/dashboards.ts";
import type { SignedOut } from "../collector/api/schemas/session.ts";
import { AlertsPage } from "./alerts/alerts-page.tsx";
import { RulePage } from "./alerts/rule-page.tsx";
import { type Alerts, useAlerts } from "./alerts/use-alerts.ts";
import { get } from "./api.ts";
import { AuditPage } from "./audit/audit-page.tsx";
import { BreakdownPage } from "./breakdown/breakdown-page.tsx";
import { Empty, ErrorMessage, Loading } from "./components/status-messages.tsx";
import { ConversationPage } from "./conversations/conversation-page.tsx";
import { ConversationsPage } from "./conversations/conversations-page.tsx";
import { DashboardPage } from "./dashboard/dashboard-page.tsx";
import { useRequest } from "./hooks/use-request.ts";
import { IncidentsPage } from "./incidents/incidents-page.tsx";
import { ReportPage } from "./incidents/report-page.tsx";
import { JudgePage } from "./judge/judge-page.tsx";
import { SessionEndedBanner } from "./layout/account.tsx";
import { HealthBanner, isBlocking, useHealth } from "./layout/health-banner.tsx";
import { Navigation } from "./layout/navigation.tsx";
import { StaleBanner } from "./layout/stale-banner.tsx";
import { UntilFirstRun } from "./layout/welcome.tsx";
import { ProblemPage } from "./problems/problem-page.tsx";
import { ProblemsPage } from "./problems/problems-page.tsx";
import { PromptPage } from "./prompts/prompt-page.tsx";
import { PromptsPage } from "./prompts/prompts-page.tsx";
import { LabelsPage } from "./reviews/labels-page.tsx";
import { QueuePage } from "./reviews/queue-page.tsx";
import { RunPage } from "./run/run-page.tsx";
import { RunsPage } from "./runs/runs-page.tsx";
import { SendersPage } from "./senders/senders-page.tsx";
import { SqlPage } from "./sql/sql-page.tsx";
import { appLocation } from "./state/location.ts";
import { preferences } from "./state/preferences.ts";
import { type Access, isRefused, mayWrite, needsWrite } from "./state/session.ts";

export function App({ access, onSignedOut }: { access: Access; onSignedOut(result: SignedOut): void }) {
  const { kind, sign_in_url } = access.session;
  const signInUrl = isRefused.use() && kind === "person" && sign_in_url;
  const { path } = appLocation.use();
  preferences.use();
  const definitions = useRequest((signal) => get<DashboardList>("dashboards", signal), []);
  const dashboards = definitions.value?.dashboards;
  const health = useHealth();
  const conditions = health.value?.conditions ?? [];
  const isBlocked = conditions.some(isBlocking);
  const alerts = useAlerts(health);

  // Focus moves to the new page, so that Tab continues there and not from the link that was clicked.
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [path]);

  return (
    <>
      <Navigation dashboards={dashboards ?? []} alerts={alerts} access={access} onSignedOut={onSignedOut} />
      <main ref={main} tabIndex={-1}>
        {signInUrl ? <SessionEndedBanner signInUrl={signInUrl} /> : <StaleBanner />}
        <HealthBanner conditions={conditions} />
        {"simulated" in document.body.dataset && (
          <p class="simulated">
            <strong>Simulated data.</strong> The demo's agents, providers and users are scripted. The labels come from
            the real detectors.
          </p>
        )}
        {!access.project.sees_content && (
          <p class="hidden-content">
            <strong>Content is hidden from you.</strong> You see figures, names and labels, but no prompts, replies,
            tool arguments, results or error messages.
          </p>
        )}
        {dashboards ? (
          <Page key={path} path={path} dashboards={dashboards} alerts={alerts} isBlocked={isBlocked} />
        ) : (
          <div class="page">{definitions.error ? <ErrorMessage {...definitions} /> : <Loading />}</div>
        )}
      </main>
    </>
  );
}

interface PageProps {
  path: string;
  dashboards: Dashboard[];
  alerts: Alerts;
  /** The collector is not storing new runs. */
  isBlocked: boolean;
}

function Page({ path, dashboards, alerts, isBlocked }: PageProps) {
  const [crash, retry] = useErrorBoundary((error) => console.error(error));
  if (crash) {
    const error =
      "A bug in the console keeps this page from being shown. The browser's developer console has the details.";
    return <ErrorMessage error={error} retry={retry} />;
  }

  const [, section, id = ""] = /^\/([^/]*)\/?(.*)$/s.exec(path) ?? [];
  const [overview] = dashboards;
  const dashboard = section === "" ? overview : dashboards.find((each) => section === "dashboards" && each.id === id);
  if (dashboard && dashboard === overview) {
    return (
      <UntilFirstRun isBlocked={isBlocked}>
        <DashboardPage dashboard={dashboard} alerts={alerts} />
      </UntilFirstRun>
    );
  }
  if (dashboard) return <DashboardPage dashboard={dashboard} />;
  if (section === "problems" && overview) {
    return (
      <UntilFirstRun isBlocked={isBlocked}>
        {id ? <ProblemPage id={id} overview={overview} /> : <ProblemsPage overview={overview} />}
      </UntilFirstRun>
    );
  }
  if (section === "runs" && id) return <RunPage id={id} />;
  if (section === "runs" && overview) {
    return (
      <UntilFirstRun isBlocked={isBlocked}>
        <RunsPage overview={overview} />
      </UntilFirstRun>
    );
  }
  if (section === "conversations" && id) return <ConversationPage id={id} />;
  if (section === "conversations" && overview) return <ConversationsPage overview={overview} />;
  if (section === "breakdown" && overview) return <BreakdownPage overview={overview} />;
  if (section === "prompts" && overview)
    return id ? <PromptPage hash={id} overview={overview} /> : <PromptsPage overview={overview} />;
  if (section === "alerts" && id) return <RulePage id={id} alerts={alerts} dashboards={dashboards} />;
  if (section === "alerts") return <AlertsPage alerts={alerts} />;
  if (section === "incidents" && id === "report") return <ReportPage />;
  if (section === "incidents" && overview) return <IncidentsPage overview={overview} />;
  if (section === "labels" && id === "review")
    return mayWrite() ? <QueuePage /> : <Empty>{needsWrite("review findings")}</Empty>;
  if (section === "labels" && overview) return <LabelsPage overview={overview} />;
  if (section === "senders") return <SendersPage />;
  if (section === "audit") return <AuditPage />;
  if (section === "judge") return <JudgePage />;
  if (section === "sql") return <SqlPage />;
  return (
    <Empty>
      There is no page at this address. <a href="#/">Go to the overview</a>
    </Empty>
  );
}
