type Labels = Record<string, string>;

/** Labels as `runlight silence` takes them. */
export const labelText = (labels: Labels): string =>
  Object.entries(labels)
    .map(([name, value]) => `${name}=${value}`)
    .join(" ");

/** What an alert fires for. Its rule and its severity are shown beside this. */
export const subjectText = ({ alertname, severity, ...labels }: Labels): string => labelText(labels);
