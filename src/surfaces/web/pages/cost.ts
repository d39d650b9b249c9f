import { html } from "hono/html";
import { lanes } from "../../../core/budget.js";
import { groupBy } from "../../../core/lists.js";
import { count, dollars } from "../../../core/text.js";
import { localDay } from "../../../core/time.js";
import { daysSince } from "../../../workflows/worker/reports.js";
import { read, type View } from "../commands.js";
import { card, empty, heading, link, type Page, tabs, ticketLink } from "../parts.js";

const RANKED = 8;

type Line = View<"cost">["totals"][number];

const periods = [["This cycle", undefined], ["7 days", "7d"], ["30 days", "30d"], ["90 days", "90d"]] as const; // prettier-ignore

const sum = (lines: readonly Line[], key: "cost_usd" | "runs" | "effective_tokens" = "cost_usd") =>
  lines.reduce((total, line) => total + line[key], 0);

const inLane = (lines: readonly Line[], lane: string) => lines.filter((line) => line.lane === lane);

/** The command gives a line for each name and lane. */
const byName = (lines: readonly Line[]) => groupBy(lines, ({ name }) => name);

/** Where each lane's part of a bar starts and how long it is, in per cent of `most`. */
function stacked(lines: readonly Line[], most: number) {
  let start = 0;
  return lanes.map((lane) => {
    const size = (100 * sum(inLane(lines, lane))) / (most || 1);
    return { lane, size, start: (start += size) - size };
  });
}

function daily({ since, by_day }: View<"cost">, now: number) {
  const groups = byName(by_day);
  const days = daysSince(Date.parse(since), now).map((day) => localDay(new Date(day)));
  const peak = Math.max(0, ...[...groups.values()].map((lines) => sum(lines)));
  // The middle of the scale is labelled too, so half a step is a whole number of cents.
  const step = Math.max(0.02, 10 ** Math.floor(Math.log10(peak)) / 5);
  const most = Math.max(1, Math.ceil(peak / step)) * step;
  // A few days would otherwise make bars as wide as the chart.
  const width = 100 / Math.max(days.length, 7);
  const bars = days.map((day, at) => {
    const lines = groups.get(day) ?? [];
    const parts = stacked(lines, most).map(
      ({ lane, size, start }) =>
        html`<rect
          class="${lane}"
          x="${(at + 0.14) * width}%"
          width="${0.72 * width}%"
          y="${100 - start - size}%"
          height="${size}%"
        />`,
    );
    return html`<g><title>${day}: ${dollars(sum(lines))}, ${count(sum(lines, "runs"), "run")}</title>${parts}</g>`;
  });
  return html`<div class="chart">
    <div class="scale">${[most, most / 2, 0].map((value) => html`<span>${dollars(value)}</span>`)}</div>
    <svg role="img" aria-label="Cost by day. The dearest day cost ${dollars(peak)}.">
      ${[0, 50, 100].map((y) => html`<line x2="100%" y1="${y}%" y2="${y}%" />`)} ${bars}
    </svg>
    <div class="days"><span>${days[0]}</span><span>${days.length >= 7 && "today"}</span></div>
  </div>`;
}

function ranking(title: string, all: readonly Line[]) {
  const groups = [...byName(all)].sort(([, a], [, b]) => sum(b) - sum(a));
  const most = sum(groups[0]?.[1] ?? []);
  const rows = groups.slice(0, RANKED).map(([name, lines]) => {
    const parts = stacked(lines, most).map(
      ({ lane, size, start }) => html`<rect class="${lane}" x="${start}%" width="${size}%" height="100%" />`,
    );
    return html`<li>
      <span>${/^T\d+$/.test(name) ? ticketLink(name) : name}</span><b>${dollars(sum(lines))}</b
      ><svg aria-hidden="true">${parts}</svg>
    </li>`;
  });
  return card(
    title,
    html`<ul class="ranking">
      ${rows}
    </ul>`,
  );
}

export const cost: Page = async (context, { query: { since } }) => {
  const report = await read(context, "cost", { since, top: RANKED });
  const { totals } = report;
  const tile = (name: string, value: string, about: string) =>
    html`<div class="card tile">
      <h2>${name}</h2>
      <b>${value}</b>
      <p class="hint">${about}</p>
    </div>`;
  const legend = html`<p class="meta">${lanes.map((lane) => html`<span class="key ${lane}">${lane}</span>`)}</p>`;
  const tokens = sum(totals, "effective_tokens").toLocaleString("en", { notation: "compact" });
  const charts = html`${card("By day", daily(report, context.now()), legend)}
    <div class="thirds">
      ${ranking("Dearest tickets", report.by_ticket)} ${ranking("By phase", report.by_phase)}
      ${ranking("By model", report.by_model)}
    </div>`;
  return {
    title: "Cost",
    body: html`${heading(
        "Cost",
        `Since ${localDay(new Date(report.since))}.`,
        tabs(
          "Period",
          periods.map(([name, span]) => [name, link("/cost", { since: span }), span === since]),
        ),
      )}
      <div class="tiles">
        ${tile("Metered", dollars(sum(inLane(totals, "metered"))), "billed by the token")}
        ${tile("Subscription", dollars(sum(inLane(totals, "subscription"))), "at metered prices")}
        ${tile("Runs", sum(totals, "runs").toLocaleString("en"), "of an agent")} ${tile("Tokens", tokens, "effective")}
      </div>
      ${totals.length > 0 ? charts : html`<div class="card">${empty("No agent has run in this period.")}</div>`}`,
  };
};
