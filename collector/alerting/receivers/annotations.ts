import { type Notice, textOf } from "../notice.ts";

/** The annotations of an alert in Alertmanager's formats. One that is unknown is absent. */
export function annotationsOf(notice: Notice): Record<string, string> {
  const { summary, likelyCause, impact, topProblem, links } = notice;
  const annotations = {
    summary,
    description: textOf(notice),
    likely_cause: likelyCause,
    impact,
    top_problem: topProblem,
    problem_url: links.problem,
    runbook_url: links.runbook,
    silence_url: links.silence,
  };
  return Object.fromEntries(Object.entries(annotations).flatMap(([name, text]) => (text ? [[name, text]] : [])));
}
