/** With a model filter, dashboards count only that model's calls, so a list's larger costs need explaining. */
export function WholeRunCosts({ filters }: { filters: URLSearchParams | undefined }) {
  if (!filters?.has("model")) return null;
  return <p class="table-note faint">These costs are of whole runs, including their calls to other models.</p>;
}
