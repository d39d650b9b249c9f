import { html } from "hono/html";
import { clip, oneLine } from "../../../core/text.js";
import { read } from "../commands.js";
import {
  badge,
  button,
  card,
  empty,
  facts,
  heading,
  icon,
  link,
  numberOf,
  outsideLink,
  type Page,
  pager,
  problem,
  span,
  table,
  tabs,
  ticketLink,
  when,
} from "../parts.js";

const CLAIMS = 50;

const top = (about: string, path: string) =>
  heading(
    "System",
    about,
    tabs("View", [
      ["Health and loops", "/system", path === "/system"],
      ["Claims", "/claims", path === "/claims"],
    ]),
  );

export const system: Page = async (context, { path }) => {
  // An overlay's own checks can be slow, so they run only from their button.
  const { health, issues } = await read(context, "health", { quick: true });
  const worker = await read(context, "worker status");
  const issueRows = issues.map(
    (issue) =>
      html`<li class="evidence">
        <span class="mark ${issue.level}">${icon("alert")}</span>
        <div>${problem(issue)}</div>
      </li>`,
  );
  const loops = (await read(context, "loop list")).map((loop) => [
    html`<b>${loop.name}</b>
      <p class="hint">${loop.errors[0] ?? loop.about}</p>`,
    badge(loop.enabled ? (loop.errors.length > 0 ? "failed" : "on") : "off"),
    span(loop.cadence_seconds),
    when(context, loop.last_run_at),
    when(context, loop.next_due_at),
    button(loop.enabled ? "Turn off" : "Turn on", loop.enabled ? "loop disable" : "loop enable", { name: loop.name }),
  ]);
  const standing = facts([
    ["State", badge(worker.running ? "running" : "stopped")],
    ["Started", worker.started_at && when(context, worker.started_at)],
    ["Writing slots", worker.writing_slots],
    [
      "Tasks",
      Object.entries(worker.tasks)
        .filter(([, number]) => number > 0)
        .map(([state, number]) => `${number} ${state}`)
        .join(", ") || "none",
    ],
  ]);
  const machines = worker.machines.map(({ name, here, state, seen_at, tasks, workspaces, left_behind }) => [
    html`<b>${name}</b> ${here && html`<span class="hint">this one</span>`}
      ${left_behind.map(({ ticket, dir, holds }) => html`<p class="hint">${ticket} left ${dir}, with ${holds}.</p>`)}`,
    badge(state, state === "lost" ? "red" : undefined),
    when(context, seen_at),
    tasks.claimed,
    tasks.pending,
    tasks.parked,
    workspaces,
  ]);
  const machineColumns = ["Machine", "Worker", "Seen", "Running", "Due", "Waiting", "Workspaces"];
  return {
    title: "System",
    body: html`${top("What runs while you are away.", path)}
      <div class="split">
        ${card(
          "Health",
          issues.length > 0
            ? html`<ul class="rows">
                ${issueRows}
              </ul>`
            : empty("Nothing is wrong."),
          [badge(health), button("Run every check", "health", {})],
        )}
        ${card("This machine's worker", standing, worker.running ? button("Stop", "worker stop", {}) : button("Start", "worker ensure", {}))}
      </div>
      ${card("Machines", table(machineColumns, machines, "There are none."), badge(worker.store))}
      ${card("Loops", table(["Loop", "State", "Every", "Last run", "Next due", "Switch"], loops, "There are no loops."))}`,
  };
};

export const claims: Page = async (context, { path, query }) => {
  const { state } = query;
  const limit = numberOf(query.limit) ?? CLAIMS;
  const found = await read(context, "claims list", { state, limit });
  const rows = found.map((claim) => [
    html`<p>${clip(oneLine(claim.text), 160)}</p>
      <p class="hint">${outsideLink(claim.url)}</p>`,
    ticketLink(claim.ticket) ?? "–",
    when(context, claim.created_at),
    html`<div class="tools">
      ${badge(claim.drift ?? claim.state, claim.drift ? "red" : undefined)}
      ${claim.drift && !claim.dismissed && button("Dismiss", "claims dismiss", { id: claim.id })}
    </div>`,
  ]);
  return {
    title: "Claims",
    body: html`${top("What t3 has posted in your name, and whether it is still there.", path)}
      ${tabs("State", [
        ["All", "/claims", !state],
        ["Drift", "/claims?state=drift", state === "drift"],
      ])}
      <div class="card">${table(["Post", "Ticket", "Posted", "State"], rows, "No posts.")}</div>
      ${pager(["Show more", found.length === limit && link(path, { state, limit: limit * 5 })])}`,
  };
};
