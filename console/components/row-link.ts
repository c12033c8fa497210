import { go } from "../state/location.ts";

/** Makes a whole row follow its link. The keyboard uses the real link in it, and selecting text follows nothing. */
export const rowLink = (href: string | undefined) =>
  href && {
    class: "linked",
    onClick(event: MouseEvent) {
      if ((event.target as Element).closest("a, button") || getSelection()?.type === "Range") return;
      if (event.ctrlKey || event.metaKey) open(href);
      else go(href);
    },
  };
