import { navigate } from "../state/location.ts";

/** Props that make a whole table row clickable. The row must also contain a real link, for keyboard users. */
export const rowLink = (href: string | undefined) =>
  href && {
    class: "linked",
    onClick(event: MouseEvent) {
      if ((event.target as Element).closest("a[href], button, label") || getSelection()?.type === "Range") return;
      if (event.ctrlKey || event.metaKey) open(href);
      else navigate(href);
    },
  };
