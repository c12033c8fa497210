import type { ComponentChildren } from "preact";
import { escapeInvisible } from "./text.tsx";

export const Loading = () => (
  <p class="empty loading" role="status">
    Loading…
  </p>
);

export const Empty = ({ children }: { children: ComponentChildren }) => <p class="empty">{children}</p>;

export function ErrorMessage({ error = "", retry }: { error?: string; retry?(): void }) {
  return (
    <div class="error-message" role="alert">
      <span>{escapeInvisible(error)}</span>
      {retry && (
        <button type="button" class="link" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}
