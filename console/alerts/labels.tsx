import { shortText } from "../components/text.tsx";

export const LabelList = ({ labels }: { labels: [name: string, value: string][] }) => (
  <>
    {labels.map(([name, value]) => (
      <span key={name} class="alert-label">
        <span class="faint">{shortText(name)}</span> {shortText(value || "(none)")}
      </span>
    ))}
  </>
);
