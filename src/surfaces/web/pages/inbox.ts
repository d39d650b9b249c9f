import { html } from "hono/html";
import { clip, count, oneLine } from "../../../core/text.js";
import { read, type View } from "../commands.js";
import {
  badge,
  button,
  card,
  empty,
  heading,
  type Html,
  icon,
  type Icon,
  link,
  markdown,
  type Page,
  pager,
  problem,
  submit,
  ticketLink,
  when,
  writeIn,
} from "../parts.js";

const PAGE_SIZE = 20;
const RECENT = 8;

type Status = View<"status">;

export const countWaiting = (status: Status): number =>
  [status.approvals, status.questions, status.maintainer, status.plans, status.stopped].flat().length;

const item = (kind: Icon, tone: string, label: string, ticket: string | null, body: Html) =>
  html`<li class="card item">
    <span class="mark ${tone}">${icon(kind)}</span>
    <div>
      <p class="meta">${label} ${ticketLink(ticket)}</p>
      ${body}
    </div>
  </li>`;

/** The whole card leads to the page where it is decided. */
const leadsTo = (href: string, title: string, about: string) =>
  html`<h2><a class="whole" data-item id="to${href}" href="${href}">${title}</a></h2>
    <p class="hint">${about}</p>`;

export const questionForm = ({ id, question }: Status["questions"][number]) =>
  html`${markdown(question)}
  ${writeIn(`question-${id}`, "answer", "Your answer", [
    submit("Answer", "questions answer", { id }, { style: "primary" }),
    button("Dismiss", "questions dismiss", { id }),
  ])}`;

/** Functions, so that only one page of them is drawn. */
const itemsOf = (status: Status): (() => Html)[] => [
  ...status.approvals.map(
    ({ id, ticket, title, summary }) =>
      () =>
        item("merge", "green", "Approval", ticket, leadsTo(`/approvals/${id}`, title ?? summary, title ? summary : "")),
  ),
  ...status.questions.map((asked) => () => item("question", "yellow", "Question", asked.ticket, questionForm(asked))),
  ...status.plans.map(
    ({ ticket, title }) =>
      () =>
        item(
          "plan",
          "cyan",
          "Plan",
          ticket,
          leadsTo(`/tickets/${ticket}`, title, "Nothing is built until you accept it."),
        ),
  ),
  ...status.maintainer.map(
    ({ ticket, summary }) =>
      () =>
        item("plan", "cyan", "From the maintainer", ticket, leadsTo(`/offers/${ticket}`, summary, "")),
  ),
  ...status.stopped.map(
    ({ ticket, title, reason }) =>
      () =>
        item("alert", "red", "Stopped", ticket, leadsTo(`/tickets/${ticket}`, title, reason)),
  ),
];

/** Nothing that a person decides takes effect until some process carries on with the ticket. */
export const workerNotice = (worker: View<"worker status">) =>
  !worker.machines.some(({ state }) => state === "running") &&
  html`<div class="notice yellow">
    ${icon("alert")}
    <p>No worker is running, so a ticket goes no further once you have decided.</p>
    ${button("Start the worker", "worker ensure", {})}
  </div>`;

/** It goes on without a person. */
const isMoving = ({ activity_kind: kind, waiting }: View<"status">["in_flight"][number]) =>
  kind === "waiting"
    ? waiting?.kind !== "approval" && waiting?.kind !== "question"
    : kind === "running" || kind === "ready";

export const inbox: Page = async (context, { status, query }) => {
  const items = itemsOf(status);
  const pages = Math.ceil(items.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(Math.trunc(Number(query.page)) || 1, pages));
  const { issues } = await read(context, "health", { quick: true });
  const red = issues.filter(({ level }) => level === "red");

  const moving = status.in_flight.filter(isMoving);
  const flying = moving.slice(0, RECENT).map(
    ({ ticket, title, state, activity }) =>
      html`<li>
        <a class="title" href="/tickets/${ticket}">${title}</a>
        <p class="meta"><span class="name">${ticket}</span> ${badge(state)} ${activity.split(":")[0]}</p>
      </li>`,
  );
  const recent = (await read(context, "activity", { limit: RECENT })).map(
    ({ ticket, message, at }) =>
      html`<li>
        <p class="one-line">${clip(oneLine(message), 90)}</p>
        <p class="meta">${ticketLink(ticket)} ${when(context, at)}</p>
      </li>`,
  );
  const allClear = html`<div class="card all-clear">
    <span class="mark green">${icon("check")}</span>
    <h2>All clear</h2>
    <p class="hint">Approvals, questions and plans appear here. Start a ticket with <code>t3 deliver TICKET</code>.</p>
  </div>`;

  const about = items.length === 0 ? "Nothing needs you." : `${count(items.length, "thing")} for you to decide.`;
  const health =
    issues.length > 0 &&
    html`<a href="/system">${badge(count(issues.length, "health issue"), red.length > 0 ? "red" : "yellow")}</a>`;
  return {
    title: "Inbox",
    body: html`${heading("Inbox", about, health)}
      ${red.map(
        (issue) =>
          html`<div class="notice red">
            ${icon("alert")}
            <div>${problem(issue)}</div>
          </div>`,
      )}
      ${workerNotice(await read(context, "worker status"))}
      <div class="split">
        <div>
          ${
            items.length === 0
              ? allClear
              : html`<ul class="stack">
                  ${items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((draw) => draw())}
                </ul>`
          }
          ${pager(["Previous", page > 1 && link("/", { page: page - 1 })], ["Next", page < pages && link("/", { page: page + 1 })])}
        </div>
        <div class="stack">
          ${card(
            "In flight",
            flying.length > 0
              ? html`<ul class="rows">
                  ${flying}
                </ul>`
              : empty("Nothing is moving."),
          )}
          ${card(
            "Lately",
            recent.length > 0
              ? html`<ul class="rows">
                  ${recent}
                </ul>`
              : empty("Nothing has happened yet."),
          )}
        </div>
      </div>`,
  };
};
