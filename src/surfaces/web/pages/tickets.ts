import { html } from "hono/html";
import type { TicketState } from "../../../core/machines/ticket.js";
import { read, type View } from "../commands.js";
import { badge, heading, link, type Page, pager, table, tabs, when } from "../parts.js";

const CARDS = 8;
const ROWS = 50;

/** The states, in the columns that a person thinks of them in. */
export const stages: Record<string, readonly TicketState[]> = {
  Queued: ["not_started", "scoped"],
  Building: ["started", "planned"],
  Checking: ["coded", "tested", "reviewed"],
  "In review": ["shipped", "in_review"],
  Merged: ["merged", "retrospected", "delivered"],
};

const filters = new Map<string, readonly TicketState[]>([
  ...Object.entries(stages),
  ["Closed", ["review_posted", "ignored"]],
]);

const figure = (number: number) => number.toLocaleString("en");

const total = ({ counts }: View<"status">, states: readonly TicketState[]) =>
  states.reduce((sum, state) => sum + (counts[state] ?? 0), 0);

const top = (status: View<"status">, isBoard: boolean) =>
  heading(
    "Tickets",
    `${figure(total(status, [...filters.values()].flat()))} in all, newest first.`,
    tabs("View", [
      ["Board", "/board", isBoard],
      ["List", "/tickets", !isBoard],
    ]),
  );

export const board: Page = async (context, { status }) => {
  const waiting = new Set(
    [status.approvals, status.questions, status.maintainer, status.plans].flat().map(({ ticket }) => ticket),
  );
  const stuck = new Set(status.stopped.map(({ ticket }) => ticket));
  const columns = Object.entries(stages).map(async ([stage, state]) => {
    const all = total(status, state);
    const cards = (await read(context, "ticket list", { state, limit: CARDS })).map(
      (row) =>
        html`<li class="card">
          <p class="meta"><span class="name">${row.ticket}</span> ${row.repo} ${when(context, row.moved_at)}</p>
          <a class="title whole" data-item id="to-${row.ticket}" href="/tickets/${row.ticket}">${row.title}</a>
          <p class="meta">
            ${waiting.has(row.ticket) ? badge("needs you", "yellow") : badge(stuck.has(row.ticket) ? "stuck" : (row.hold ?? row.state))}
          </p>
        </li>`,
    );
    return html`<section>
      <h2>${stage} <span class="count">${figure(all)}</span></h2>
      <ul class="stack">
        ${cards}
      </ul>
      ${all > CARDS && html`<a class="more" href="${link("/tickets", { stage })}">${figure(all - CARDS)} more</a>`}
    </section>`;
  });
  return {
    title: "Tickets",
    body: html`${top(status, true)}
      <div class="board">${await Promise.all(columns)}</div>`,
  };
};

export const tickets: Page = async (context, { status, query: { q, stage, before } }) => {
  const found = await read(context, "ticket list", {
    state: filters.get(stage ?? ""),
    search: q,
    before,
    limit: ROWS + 1,
  });
  const rows = found
    .slice(0, ROWS)
    .map((row) => [
      html`<a class="title" data-item id="to-${row.ticket}" href="/tickets/${row.ticket}"
        ><span class="name">${row.ticket}</span> ${row.title}</a
      >`,
      badge(row.hold ?? row.state),
      row.repo,
      when(context, row.moved_at),
    ]);
  const older = found.length > ROWS && link("/tickets", { q, stage, before: found[ROWS - 1]?.ticket });
  return {
    title: q ? `Tickets with ${q}` : "Tickets",
    body: html`${top(status, false)}
      ${tabs(
        "Stage",
        [undefined, ...filters.keys()].map((name) => [
          name ?? "All",
          link("/tickets", { q, stage: name }),
          name === stage,
        ]),
      )}
      ${q && html`<p class="hint">Only those with “${q}”. <a href="${link("/tickets", { stage })}">Clear the search</a></p>`}
      <div class="card">${table(["Ticket", "State", "Repository", "Moved"], rows, "No ticket matches.")}</div>
      ${pager(["Newest", before && link("/tickets", { q, stage })], ["Older", older])}`,
  };
};
