import { isAside } from "../../../core/permissions.js";
import { html } from "hono/html";
import { shortSha } from "../../../core/text.js";
import { read, type View } from "../commands.js";
import { diffView } from "../diff.js";
import {
  badge,
  button,
  card,
  facts,
  heading,
  icon,
  markdown,
  outsideLink,
  type Page,
  spaced,
  submit,
  ticketLink,
  writeIn,
} from "../parts.js";
import { workerNotice } from "./inbox.js";
import { progress } from "./ticket.js";

// The pages on which a person says yes or no, beside what they are saying it to.

const evidenceNames = { checks: "Checks", review: "Review", e2e: "End-to-end tests" };

const verbatim = (text: string) => html`<pre class="padded">${text}</pre>`;

const evidenceOf = ({ repo, evidence }: View<"approvals show">["commits"][number]) =>
  evidence.map(
    ({ kind, passed, detail }) =>
      html`<li class="evidence">
        <span class="mark ${passed ? "green" : "red"}">${icon(passed ? "check" : "alert")}</span>
        <div>
          <p><b>${evidenceNames[kind]} ${passed ? "passed" : "failed"}</b> <span class="hint">in ${repo}</span></p>
          ${detail && (kind === "review" ? markdown(detail) : html`<pre class="hint">${detail}</pre>`)}
        </div>
      </li>`,
  );

export const approval: Page = async (context, request) => {
  const shown = await read(context, "approvals show", { id: Number(request.id) });
  const { id, ticket, action, state, title, summary, target, detail, commits } = shown;
  const standing = ticket && (await read(context, "ticket show", { ticket, events: 1 }));
  const evidence = commits.flatMap(evidenceOf);
  const next = request.status.approvals.find((other) => other.id !== id);

  const choices =
    state === "pending"
      ? html`<div class="tools wide">
            ${button(`Approve the ${action === "tool" ? "call" : action}`, "approvals approve", { id }, { style: "primary" })}
            ${button("Deny", "approvals deny", { id }, { style: "danger" })}
          </div>
          ${ticket && !isAside(action) && writeIn(`feedback-${id}`, "feedback", "What should the agent change?", submit("Send it back", "approvals deny", { id }))}`
      : html`<div class="tools wide">
          <a class="button" href="${next ? `/approvals/${next.id}` : "/"}"
            >${next ? "Next approval" : "Back to the inbox"}</a
          >
          ${state === "approved" && button("Take it back", "approvals deny", { id }, { confirm: "Deny it after all?" })}
        </div>`;
  const decision = html`<div class="padded stack">
    <p class="text">${summary}</p>
    ${choices}
    <p class="hint">It covers only <code>${target}</code></p>
  </div>`;

  return {
    title: `Approval ${id}`,
    body: html`${heading(title, html`Approval ${id} ${ticketLink(ticket)} ${standing && badge(standing.state)}`)}
      ${standing && progress(standing.state)}
      ${standing && /^(pending|approved)$/.test(state) && workerNotice(await read(context, "worker status"))}
      <div class="split">
        <div class="stack">
          ${detail && action !== "merge" && card("What you are asked", verbatim(detail))}
          ${commits.map(({ repo, sha, diff }) => diffView(diff, `${repo} at ${shortSha(sha)}`, request))}
        </div>
        <div class="stack sticky">
          ${
            evidence.length > 0 &&
            card(
              "Checks and findings",
              html`<ul class="rows">
                ${evidence}
              </ul>`,
            )
          }
          ${card("Your decision", decision, badge(state))}
        </div>
      </div>`,
  };
};

export const offer: Page = async (context, request) => {
  const found = await read(context, "maintainer show", { issue: request.id });
  const { ticket, title, rationale, plan, reply, diff, status } = found;
  const prose = (name: string, text: string | null) =>
    text && card(name, html`<div class="padded">${markdown(text)}</div>`);
  const asked = request.status.approvals.find((pending) => pending.ticket === ticket);
  const choices = asked
    ? html`<a class="button primary" href="/approvals/${asked.id}">Approve its words</a>`
    : status === "ready" && [
        button(`Accept the ${found.offer}`, "maintainer accept", { issue: ticket }, { style: "primary" }),
        button("Reject", "maintainer reject", { issue: ticket }, { style: "danger" }),
      ];
  const decision = html`${facts([
    ["Issue", outsideLink(found.url, `${found.repo} #${found.issue}`)],
    ["Author", found.from_stranger && badge("cannot push", "yellow")],
    ["Verdict", found.verdict],
    ["Ticket", spaced(found.state)],
    ["Duplicates", found.duplicates.map((number) => `#${number}`).join(", ")],
    ["Missing", found.missing.join("; ")],
  ])}
  ${choices && html`<div class="padded tools wide">${choices}</div>`}`;

  return {
    title,
    body: html`${heading(title, html`From the maintainer ${ticketLink(ticket)}`)}
      <div class="split">
        <div class="stack">
          ${prose("Rationale", rationale)} ${reply && card("Drafted reply", verbatim(reply))} ${prose("Plan", plan)}
          ${diff && diffView(diff, found.branch ?? "", request)}
        </div>
        <div class="sticky">${card("Your decision", decision, badge(status))}</div>
      </div>`,
  };
};
