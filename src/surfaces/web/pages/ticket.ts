import { html } from "hono/html";
import { type ActivityKind, hasMerged, isFinished, type TicketState } from "../../../core/machines/ticket.js";
import { dollars, inert } from "../../../core/text.js";
import type { Context } from "../../../runtime/context.js";
import { bookkeeping } from "../../../workflows/tickets/overview.js";
import { read, type View } from "../commands.js";
import {
  type Address,
  badge,
  button,
  card,
  empty,
  facts,
  heading,
  icon,
  link,
  markdown,
  numberOf,
  outsideLink,
  type Page,
  problem,
  submit,
  when,
  writeIn,
} from "../parts.js";
import { questionForm } from "./inbox.js";
import { stages } from "./tickets.js";

const EVENTS = 100;
const LINES = 200;

type Ticket = View<"ticket show">;

export function progress(state: TicketState) {
  const reached = Object.values(stages).findIndex((states) => states.includes(state));
  const steps = Object.keys(stages).map(
    (stage, at) =>
      html`<li
        class="${at < reached || hasMerged(state) ? "past" : ""}"
        aria-current="${at === reached ? "step" : "false"}"
      >
        ${stage}
      </li>`,
  );
  return (
    reached >= 0 &&
    html`<ol class="progress" aria-label="Progress">
      ${steps}
    </ol>`
  );
}

/** What it needs from a person, or else what it waits for. */
function needs({ ticket, waiting, activity, activity_kind }: Ticket, status: View<"status">) {
  const own = <Row extends { ticket: string | null }>(rows: Row[]) => rows.filter((row) => row.ticket === ticket);
  const notice = (summary: string, href: string) =>
    html`<div class="notice yellow">
      ${icon("merge")}
      <p>${summary}</p>
      <a class="button primary" href="${href}">Review it</a>
    </div>`;
  const asked = [
    ...own(status.approvals).map(({ id, summary }) => notice(summary, `/approvals/${id}`)),
    ...own(status.maintainer).map(({ summary }) => notice(summary, `/offers/${ticket}`)),
    ...own(status.questions).map((question) =>
      card("A question for you", html`<div class="padded stack">${questionForm(question)}</div>`),
    ),
  ];
  if (asked.length > 0) return asked;
  if (waiting)
    return html`<div class="notice yellow">
      ${icon("alert")}
      <div>${problem(waiting)}</div>
    </div>`;
  return (
    activity_kind === "stopped" &&
    html`<div class="notice red">
      ${icon("alert")}
      <p>${activity}</p>
    </div>`
  );
}

const planChoices = (ticket: string) =>
  writeIn(`plan-${ticket}`, "feedback", "What should the plan do differently?", [
    button("Accept the plan", "deliver", { ticket, detach: true }, { style: "primary" }),
    submit("Plan again", "deliver", { ticket, until: "plan", detach: true }),
  ]);

async function output(context: Context, { ticket, runs }: Ticket, { path, query }: Address) {
  const run = runs.find(({ id }) => id === numberOf(query.run)) ?? runs.at(-1);
  if (!run) return undefined;
  const lines = numberOf(query.lines) ?? LINES;
  const entries = await read(context, "ticket output", { ticket, run: run.id, lines });
  const earlier =
    entries.length === lines &&
    html`<a data-stay href="${link(path, { ...query, lines: lines * 5 })}">Show earlier lines</a>`;
  const log = html`<div class="log" tabindex="0" role="group" aria-label="Agent output">
    <div>${earlier} ${entries.map(({ kind, text }) => html`<pre class="${kind}">${inert(text)}</pre>`)}</div>
  </div>`;
  const nothing = empty(run.outcome ? "No output is on record." : "It has said nothing yet.");
  return card(`Output of the ${run.phase} run`, entries.length > 0 ? log : nothing, badge(run.outcome ?? "running"));
}

function timeline(context: Context, { timeline: events }: Ticket, earlier: string | false) {
  const rows = events
    .filter(({ kind }) => !bookkeeping.includes(kind))
    .reverse()
    .map(({ kind, message, actor, at, data }) => {
      const tone = data.passed === false ? "red" : kind === "ticket.moved" ? "green" : "";
      return html`<li class="${tone}">
        <p class="text">${inert(message)}</p>
        <p class="meta">${actor} ${when(context, at)}</p>
      </li>`;
    });
  return card(
    "Timeline",
    html`<ol class="timeline">
        ${rows}
      </ol>
      ${earlier && html`<p class="empty"><a data-stay href="${earlier}">Show earlier events</a></p>`}`,
  );
}

async function services(context: Context, ticket: string) {
  const { services, databases } = await read(context, "worktree status", { ticket });
  if (services.length + databases.length === 0) return undefined;
  const isUp = services.some(({ running }) => running);
  return card(
    "Services",
    facts([
      ...services.map(({ name, url, running }): Parameters<typeof facts>[0][number] => [
        name,
        html`${badge(running ? "running" : "stopped")} ${url && outsideLink(url)}`,
      ]),
      ...databases.map(({ kind, name }): [string, string] => [kind, name]),
    ]),
    services.length > 0 && button(isUp ? "Stop" : "Start", isUp ? "worktree stop" : "worktree start", { ticket }),
  );
}

const canContinue: ActivityKind[] = ["held", "idle", "stopped", "ready"];

function controls({ ticket, state, hold, activity_kind }: Ticket, awaitsPlan: boolean) {
  if (isFinished(state)) return undefined;
  const isIdle = canContinue.includes(activity_kind);
  const confirm = `Cancel ${ticket} and close its pull requests? Its work is kept.`;
  return [
    isIdle && !awaitsPlan && button("Continue", "deliver", { ticket, detach: true }, { style: "primary" }),
    !hold && button("Pause", "ticket pause", { ticket }),
    !hasMerged(state) && button("Cancel", "ticket cancel", { ticket }, { style: "danger", confirm }),
  ];
}

export const ticket: Page = async (context, request) => {
  const { id, path, query, status } = request;
  const events = numberOf(query.events) ?? EVENTS;
  const shown = await read(context, "ticket show", { ticket: id, events });
  const { title, state, plan, runs, activity } = shown;
  const awaitsPlan = status.plans.some((row) => row.ticket === id);

  const details = facts([
    ["Source", outsideLink(shown.source)],
    ["Branch", shown.branch && html`<code>${shown.branch}</code>`],
    [
      "Pull requests",
      shown.pull_requests.length > 0 &&
        shown.pull_requests.map(
          (pull) => html`<p>${outsideLink(pull.url, `${pull.repo} #${pull.number}`)} ${badge(pull.state)}</p>`,
        ),
    ],
    [
      "Worktrees",
      shown.worktrees.length > 0 && shown.worktrees.map((worktree) => html`<p><code>${worktree.path}</code></p>`),
    ],
    ["Cost", dollars(shown.cost_usd)],
  ]);
  const planCard =
    plan && card("Plan", html`<div class="padded stack">${markdown(plan)} ${awaitsPlan && planChoices(id)}</div>`);
  const runRows = runs.map(
    (run) =>
      html`<li class="run">
        <a data-stay href="${link(path, { run: run.id })}" title="${run.runner}">${run.phase}</a>
        ${badge(run.outcome ?? "running")}<span>${dollars(run.cost_usd)}</span>
      </li>`,
  );
  return {
    title: `${id} ${title}`,
    busy: shown.activity_kind === "running",
    body: html`${heading(title, html`<span class="name">${id}</span> ${badge(state)} ${activity.split(":")[0]}`, controls(shown, awaitsPlan))}
      ${progress(state)} ${needs(shown, status)}
      <div class="split">
        <div class="stack">
          ${awaitsPlan && planCard} ${await output(context, shown, request)} ${!awaitsPlan && planCard}
          ${timeline(context, shown, shown.timeline.length === events && link(path, { ...query, events: events * 5 }))}
        </div>
        <div class="stack">
          ${card("Details", details)} ${await services(context, id)}
          ${
            runs.length > 0 &&
            card(
              "Runs",
              html`<ul class="rows">
                ${runRows}
              </ul>`,
            )
          }
        </div>
      </div>`,
  };
};
