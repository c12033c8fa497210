import type { Gap } from "../../src/senders/gap.ts";
import type { Sender } from "../../src/senders/report.ts";
import { arrivedText, instrumentationName, STATUS_WORDS, serviceName, summaryRows } from "../../src/senders/wording.ts";
import { ScrollBox } from "../components/scroll-box.tsx";
import { shortText, TextWithCode } from "../components/text.tsx";
import { ago } from "../format.ts";
import { Properties } from "../run/properties.tsx";
import { appLocation, hrefOf } from "../state/location.ts";

const TONES: Record<Sender["status"], string> = {
  not_understood: "critical",
  incomplete: "warning",
  ok: "good",
  other: "",
};

const lastSeen = ({ last_seen }: Sender): string => ago(Date.now() - Date.parse(last_seen));

export const Gaps = ({ gaps }: { gaps: Gap[] }) => (
  <>
    {gaps.map(({ message, fix }) => (
      <div key={message} class="gap">
        <p>
          <strong>
            <TextWithCode text={message} />
          </strong>
        </p>
        <p>
          <TextWithCode text={fix} />
        </p>
      </div>
    ))}
  </>
);

export const SenderNotes = ({ notes }: { notes: string[] }) => (
  <>
    {notes.map((note) => (
      <p key={note} class="faint">
        <TextWithCode text={note} />
      </p>
    ))}
  </>
);

const Keys = ({ keys }: { keys: string[] }) => (
  <span class="attribute-keys">
    {keys.map((key) => (
      <code key={key}>{shortText(key)}</code>
    ))}
  </span>
);

export function SenderCard({ sender }: { sender: Sender }) {
  const { service, status, missing, notes, attribute_keys: keys } = sender;
  const { query } = appLocation.value;
  return (
    <section class="card sender">
      <header>
        <span class={`tag ${TONES[status]}`}>{STATUS_WORDS[status]}</span>
        <h2>{shortText(serviceName(sender))}</h2>
        <code>{shortText(instrumentationName(sender))}</code>
        {sender.sample.runs > 0 && service !== "" && (
          <a href={hrefOf("/runs", { service, from: query.getAll("from"), to: query.getAll("to") })}>
            Runs of this service
          </a>
        )}
      </header>
      <Properties items={[["Last seen", lastSeen(sender)], ...summaryRows(sender)]} />
      <Gaps gaps={missing} />
      {keys.length > 0 && <Properties items={[["Attributes that arrived", <Keys key="keys" keys={keys} />]]} />}
      <SenderNotes notes={notes} />
    </section>
  );
}

export const OtherSenders = ({ senders }: { senders: Sender[] }) => (
  <section class="card sender">
    <h2>Other telemetry</h2>
    <p class="faint">These were stored, but not read as an agent, a model call or a tool call.</p>
    <ScrollBox>
      <table>
        <thead>
          <tr>
            <th>Service</th>
            <th>Instrumentation</th>
            <th>Arrived</th>
            <th>Last seen</th>
            <th>Attributes</th>
          </tr>
        </thead>
        <tbody>
          {senders.map((sender) => (
            <tr key={`${sender.service}\n${sender.instrumentation}`}>
              <td>{shortText(serviceName(sender))}</td>
              <td>{shortText(instrumentationName(sender))}</td>
              <td>{arrivedText(sender)}</td>
              <td>{lastSeen(sender)}</td>
              <td>
                <Keys keys={sender.attribute_keys} />
                <SenderNotes notes={sender.notes} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </ScrollBox>
  </section>
);
