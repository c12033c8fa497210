/** The parts of the console that say who is signed in and which project is open, and that change either. */
import { useState } from "preact/hooks";
import type { SignedOut } from "../../collector/api/schemas/session.ts";
import { formatTime } from "../../src/input/time.ts";
import { placeQuery, placeSuffix } from "../../src/output/place.ts";
import { signOut } from "../api.ts";
import { ErrorMessage } from "../components/status-messages.tsx";
import { shortText } from "../components/text.tsx";
import { appLocation, hrefOf } from "../state/location.ts";
import { preferences } from "../state/preferences.ts";
import { placeToReturnTo } from "../state/project.ts";
import type { Access } from "../state/session.ts";

/** Ids and names mean nothing in another project, so only the kind of page and the time range are kept. */
function pageInOtherProject(): string {
  const { path, query } = appLocation.value;
  const section = path.startsWith("/dashboards/") ? path : path.split("/", 2).join("/");
  return hrefOf(section, { from: query.getAll("from"), to: query.getAll("to") });
}

export function ProjectSwitcher({ session, project }: Access) {
  if (!session.has_projects) return null;
  if (session.projects.length === 1) {
    return (
      <span class="project clip" title={`The project ${project.name}`}>
        {project.name}
      </span>
    );
  }
  const open = (select: HTMLSelectElement) => {
    location.assign(location.pathname + placeSuffix({ project: select.value, page: pageInOtherProject() }));
    // Back may show this page again as it was left.
    select.value = project.name;
  };
  return (
    <select class="project" aria-label="Project" value={project.name} onChange={(event) => open(event.currentTarget)}>
      {session.projects.map(({ name }) => (
        <option key={name} value={name}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function SignInButton({ url, children, ...rest }: { url: string; class?: string; children: string }) {
  return (
    <button type="button" {...rest} onClick={() => location.assign(url + placeQuery(placeToReturnTo()))}>
      {children}
    </button>
  );
}

export function SignOutButtons({ onSignedOut }: { onSignedOut(result: SignedOut): void }) {
  const [{ isBusy, error }, setRequest] = useState<{ isBusy?: boolean; error?: string }>({});
  const end = (everywhere: boolean) => {
    setRequest({ isBusy: true });
    signOut(everywhere).then(onSignedOut, ({ message }: Error) => setRequest({ error: `Not signed out. ${message}` }));
  };
  return (
    <>
      <button type="button" disabled={isBusy} onClick={() => end(false)}>
        Sign out
      </button>
      <button type="button" title="End your sessions in every browser" disabled={isBusy} onClick={() => end(true)}>
        Sign out everywhere
      </button>
      {error && <ErrorMessage error={error} />}
    </>
  );
}

export function Account({ session, project, onSignedOut }: Access & { onSignedOut(result: SignedOut): void }) {
  const { kind, name, expires_at, sign_in_url } = session;
  if (kind === "anonymous") return null;
  const until = expires_at && ` until ${formatTime(expires_at, preferences.value.zone)}`;
  const standing = [project.role, !project.sees_content && "no content"].filter(Boolean).join(", ");
  return (
    <section class="account" aria-label="Account">
      <p title={`Signed in as ${shortText(name)}${until ?? ""}`}>
        <strong class="clip">{shortText(name)}</strong>
        {standing && <span class="faint">{standing}</span>}
      </p>
      {kind === "person" && <SignOutButtons onSignedOut={onSignedOut} />}
      {kind === "key" && sign_in_url && <SignInButton url={sign_in_url}>Sign in as yourself</SignInButton>}
    </section>
  );
}

/** The page stays, so that nothing typed is lost before the person chooses to leave. */
export function SessionEndedBanner({ signInUrl }: { signInUrl: string }) {
  return (
    <div class="condition warning stale-banner" role="alert" aria-label="Session ended">
      <span class="tag solid warning">Signed out</span>
      <p>
        <strong>Your session has ended, so this page is no longer updated.</strong>{" "}
        <SignInButton class="link" url={signInUrl}>
          Sign in again
        </SignInButton>
      </p>
    </div>
  );
}
