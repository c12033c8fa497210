import { count, plural } from "../format.ts";
import { currentHref } from "../state/location.ts";

interface Props {
  /** That of the rows on the screen. The address already has the next one while a page loads. */
  offset: number;
  pageSize: number;
  shown: number;
  total: number;
  noun: string;
  /** Adds links to the first and the last page. */
  withEnds?: boolean;
}

export function Pagination({ offset, pageSize, shown, total, noun, withEnds }: Props) {
  if (shown === total || shown === 0) return null;
  const link = (title: string, to: number) => <a href={currentHref({ offset: String(Math.max(0, to)) })}>{title}</a>;
  const [hasEarlier, hasLater] = [offset > 0, offset + shown < total];
  return (
    <footer class="pagination">
      <span class="faint">
        {count(offset + 1)} to {count(offset + shown)} of {plural(total, noun)}
      </span>
      {hasEarlier && withEnds && link("First", 0)}
      {hasEarlier && link("Previous", offset - pageSize)}
      {hasLater && link("Next", offset + pageSize)}
      {hasLater && withEnds && link("Last", pageSize * Math.floor((total - 1) / pageSize))}
    </footer>
  );
}
