import type { ComponentChildren } from "preact";
import { revealed } from "./text.tsx";

export const Loading = () => (
  <p class="empty loading" role="status">
    Loading…
  </p>
);

export const Empty = ({ children }: { children: ComponentChildren }) => <p class="empty">{children}</p>;

export function Failure({ of: { error = "", retry } }: { of: { error?: string; retry?(): void } }) {
  return (
    <div class="failure" role="alert">
      <span>{revealed(error)}</span>
      {retry && (
        <button type="button" class="link" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}
