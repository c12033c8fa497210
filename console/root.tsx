/** Finds out who is calling, and shows the console only in a project that they can open. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Session, SignedOut } from "../collector/api/schemas/session.ts";
import { DEFAULT_PROJECT } from "../src/input/project.ts";
import { placeSuffix } from "../src/output/place.ts";
import { getSession } from "./api.ts";
import { App } from "./app.tsx";
import { useTitle } from "./components/page-header.tsx";
import { ErrorMessage, Loading } from "./components/status-messages.tsx";
import { shortText } from "./components/text.tsx";
import { useRequest } from "./hooks/use-request.ts";
import { SignInButton, SignOutButtons } from "./layout/account.tsx";
import { chosenProject, setProject } from "./state/project.ts";
import { access } from "./state/session.ts";

/** A link to a page that names no project was made for `default`, perhaps before there was another. A key names its own. */
const linkedProject = ({ kind }: Session): string | undefined =>
  chosenProject() ?? (kind === "person" && location.hash.length > "#/".length ? DEFAULT_PROJECT : undefined);

async function loadSession(signal: AbortSignal): Promise<Session> {
  const session = await getSession(signal);
  const chosen = linkedProject(session);
  const project = session.projects.find(({ name }) => chosen === undefined || name === chosen);
  if (project && session.has_projects) setProject(project.name);
  access.set(project && { session, project });
  return session;
}

export function Root() {
  const request = useRequest(loadSession, []);
  const [signedOut, setSignedOut] = useState<SignedOut>();
  const session = request.value;
  if (!session) return <main class="page notice">{request.error ? <ErrorMessage {...request} /> : <Loading />}</main>;
  if (signedOut) return <SignedOutNotice {...signedOut} session={session} />;
  if (!access.value) return <NoAccessNotice session={session} onSignedOut={setSignedOut} />;
  return <App access={access.value} onSignedOut={setSignedOut} />;
}

function Notice({ title, children }: { title: string; children: ComponentChildren }) {
  useTitle(title);
  return (
    <main class="notice">
      <div class="card">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

const SignedOutNotice = ({ is_stored, session: { sign_in_url } }: SignedOut & { session: Session }) => (
  <Notice title="You have signed out">
    {!is_stored && (
      <p class="warning">
        ClickHouse is not answering, so only this browser and this collector know it so far. The other collectors are
        told when it answers again.
      </p>
    )}
    <p>Your identity provider may still remember you. On a shared computer, sign out there too.</p>
    <div class="filters">
      {sign_in_url && (
        <SignInButton class="primary" url={sign_in_url}>
          Sign in again
        </SignInButton>
      )}
    </div>
  </Notice>
);

/** It does not say whether the project exists, and neither does the collector. */
const NoAccessNotice = ({ session, onSignedOut }: { session: Session; onSignedOut(result: SignedOut): void }) => (
  <Notice title="You have no access to this project">
    <p>
      The link is for the project <strong>{shortText(linkedProject(session) ?? "")}</strong>. It does not exist, or{" "}
      {shortText(session.name)} may not open it. Ask whoever runs Runlight for access.
    </p>
    <p>You can open:</p>
    <ul>
      {session.projects.map(({ name }) => (
        <li key={name}>
          <a href={location.pathname + placeSuffix({ project: name })}>{name}</a>
        </li>
      ))}
    </ul>
    <div class="filters">
      {session.kind === "person" && <SignOutButtons onSignedOut={onSignedOut} />}
      {session.kind === "key" && session.sign_in_url && (
        <SignInButton url={session.sign_in_url}>Sign in as yourself</SignInButton>
      )}
    </div>
  </Notice>
);
