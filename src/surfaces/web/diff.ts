import { html } from "hono/html";
import { filesOfDiff, totalLines } from "../../core/diff.js";
import { count } from "../../core/text.js";
import { type Address, link } from "./parts.js";

/** A page shows whole files up to this many lines. Each of the rest is a link. */
const MOST_LINES = 1500;

const kinds: Partial<Record<string, string>> = { "+": "added", "-": "removed", " ": "same" };

/** Every line is shown, with its old and new number if it has them. */
export function patchTable(lines: readonly string[]) {
  let [before, after] = [0, 0];
  const rows = lines.map((line) => {
    const [, from, to] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
    if (from) [before, after] = [Number(from), Number(to)];
    const kind = kinds[line.charAt(0)] ?? "note";
    const old = (kind === "same" || kind === "removed") && before++;
    const now = (kind === "same" || kind === "added") && after++;
    // prettier-ignore
    return html`<div class="${kind}"><i>${old}</i><i>${now}</i><code>${line}</code></div>`;
  });
  return html`<div class="patch">${rows}</div>`;
}

const tally = (added: number, removed: number) =>
  html`<span class="tally"><ins>+${added}</ins> <del>−${removed}</del></span>`;

/** A diff from git, file by file. The address's `file` opens one that was too long to show at first. */
export function diffView(diff: string, label: string, { path, query }: Address) {
  const files = filesOfDiff(diff);
  let room = MOST_LINES;
  const shown = files.map(({ name, lines, added, removed }) => {
    const fits = lines.length <= room;
    if (fits) room -= lines.length;
    const more = html`<p class="empty">
      <a data-stay href="${link(path, { file: name })}">Show its ${count(lines.length, "line")}</a>
    </p>`;
    return html`<details class="card file" open>
      <summary><code>${name}</code>${tally(added, removed)}</summary>
      ${fits || query.file === name ? patchTable(lines) : more}
    </details>`;
  });
  return html`<h2 class="caption">
      <span>${label} · ${count(files.length, "file")}</span
      >${tally(totalLines(files, "added"), totalLines(files, "removed"))}
    </h2>
    ${shown}`;
}
