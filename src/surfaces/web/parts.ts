import { html, raw } from "hono/html";
import MarkdownIt from "markdown-it";
import type { Problem } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { toneOf } from "../cli/layout.js";
import type { ActionName, View } from "./commands.js";

// The pieces that pages are made of. `html` escapes every value that is not itself made by `html`.

export type Html = ReturnType<typeof html>;
type Content = Html | string | number | false | null | undefined | Content[];

export interface Address {
  path: string;
  id: string;
  query: Record<string, string | undefined>;
}

export interface Drawn {
  title: string;
  body: Html;
  /** Something on it changes without an event in the ledger, so it is fetched every second. */
  busy?: boolean;
}

export type Page = (context: Context, request: Address & { status: View<"status"> }) => Promise<Drawn>;

const icons = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 2.5h5L16 13h5",
  board: "M4 4h4v16H4zM10 4h4v10h-4zM16 4h4v13h-4z",
  cost: "M4 20h16M7 16v-4M12 16V5M17 16V9",
  system: "M3 12h4l3-7 4 14 3-7h4",
  prompts: "M4 5h16v11H11l-4 4v-4H4zM8 9h8M8 12h5",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4.5v5M9 14.5v5",
  merge:
    "M7 8v8M7 8c0 4 4 5 8 5M7 4a2 2 0 100 4 2 2 0 000-4M7 16a2 2 0 100 4 2 2 0 000-4M17 11a2 2 0 100 4 2 2 0 000-4",
  question: "M8.5 9a3.5 3.5 0 115 3.2c-1 .5-1.5 1.2-1.5 2.3M12 18.5v.1",
  plan: "M6 3h9l4 4v14H6zM9.5 12h6M9.5 16h6",
  alert: "M12 4l9 16H3zM12 10v4M12 17v.1",
  check: "M5 12.5l4.5 4.5L19 7.5",
  search: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13M15.5 15.5L20 20",
  theme: "M20 14.5A8 8 0 019.5 4 8 8 0 1020 14.5",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M9 12h10",
};

export type Icon = keyof typeof icons;

export const icon = (name: Icon) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="${icons[name]}" /></svg>`;

export const spaced = (name: string) => name.replaceAll("_", " ");

export const badge = (state: string, tone = toneOf(state)) => html`<span class="badge ${tone}">${spaced(state)}</span>`;

export const ticketLink = (name: string | null) => name && html`<a class="name" href="/tickets/${name}">${name}</a>`;

/** A link if it is a web address, and otherwise text: a ticket's source can be anything. */
export const outsideLink = (url: string, label = url) =>
  /^https?:\/\//.test(url) ? html`<a href="${url}" target="_blank" rel="noreferrer">${label}</a>` : label;

export function link(path: string, query: Record<string, string | number | undefined>): string {
  const pairs = Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []));
  return pairs.length > 0 ? `${path}?${new URLSearchParams(Object.fromEntries(pairs)).toString()}` : path;
}

/** A whole number from the address, for `invoke` to check. */
export const numberOf = (text: string | undefined) => (text ? Number(text) : undefined);

export function span(seconds: number): string {
  const units = [[86_400, "d"], [3600, "h"], [60, "m"]] as const; // prettier-ignore
  const [size, unit] = units.find(([least]) => seconds >= least) ?? [1, "s"];
  return `${Math.floor(seconds / size)}${unit}`;
}

export function when({ now }: Context, iso: string | null) {
  if (!iso) return "–";
  const seconds = (now() - Date.parse(iso)) / 1000;
  const text = seconds < -1 ? `in ${span(-seconds)}` : seconds < 60 ? "just now" : `${span(seconds)} ago`;
  return html`<time datetime="${iso}" title="${new Date(iso).toString()}">${text}</time>`;
}

// Links, images and the words after a fence would hide some of the words that a person is deciding on, so they stay.
const parser = new MarkdownIt({ breaks: true }).disable(["link", "image", "reference", "autolink", "table", "entity"]);
parser.renderer.rules.fence = (tokens, at) => {
  const { info = "", content = "" } = tokens[at] ?? {};
  return `<pre><code>${parser.utils.escapeHtml(info ? `${info}\n${content}` : content)}</code></pre>`;
};
parser.renderer.rules.heading_open = () => '<p class="heading">';
parser.renderer.rules.heading_close = () => "</p>";

export const markdown = (text: string) => html`<div class="prose">${raw(parser.render(text))}</div>`;

export const heading = (title: Content, about: Content, tools?: Content) =>
  html`<header class="heading">
    <div>
      <h1 tabindex="-1">${title}</h1>
      <p>${about}</p>
    </div>
    <div class="tools">${tools}</div>
  </header>`;

export const card = (title: string, body: Content, tools?: Content) =>
  html`<section class="card">
    <header>
      <h2>${title}</h2>
      ${tools}
    </header>
    ${body}
  </section>`;

export const empty = (text: string) => html`<p class="empty">${text}</p>`;

export const facts = (rows: [string, Content][]) =>
  html`<dl class="facts">
    ${rows.map(
      ([name, value]) =>
        value &&
        html`<div>
          <dt>${name}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>`;

/** On a phone each row becomes a block, with the headings as labels. */
export const table = (headings: string[], rows: Content[][], ifEmpty: string) =>
  rows.length === 0
    ? empty(ifEmpty)
    : html`<table>
        <thead>
          <tr>
            ${headings.map((name) => html`<th>${name}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${rows.map(
            (row) =>
              html`<tr>
                ${row.map((cell, at) => html`<td data-label="${headings[at]}">${cell}</td>`)}
              </tr>`,
          )}
        </tbody>
      </table>`;

export const tabs = (label: string, links: [text: string, href: string, isCurrent: boolean][]) =>
  html`<nav class="tabs" aria-label="${label}">
    ${links.map(([text, href, isCurrent]) => html`<a href="${href}" aria-current="${String(isCurrent)}">${text}</a>`)}
  </nav>`;

export const pager = (...links: [text: string, href: string | false | undefined][]) =>
  html`<div class="pager">
    ${links.map(([text, href]) => href && html`<a class="button" href="${href}">${text}</a>`)}
  </div>`;

export const problem = ({ message, next }: Omit<Problem, "code">) =>
  html`<p class="text">${message}</p>
    <p class="hint">${next}</p>`;

interface ButtonOptions {
  style?: "primary" | "danger";
  /** A question to put first. */
  confirm?: string;
  /** Where to go once it has worked. */
  goTo?: string;
}

/** Runs a command with this input. As a form's `submit`, it adds the form's fields. */
const runs =
  (type: "button" | "submit") =>
  (label: string, name: ActionName, input: object, { style, confirm, goTo }: ButtonOptions = {}) =>
    html`<button
      type="${type}"
      class="button ${style}"
      data-run="${name}"
      data-input="${JSON.stringify(input)}"
      data-confirm="${confirm}"
      data-go-to="${goTo}"
    >
      ${label}
    </button>`;

export const [button, submit] = [runs("button"), runs("submit")];

/** A box to write in. Its `id` keeps what has been typed with the right form while the page changes around it. */
export const writeIn = (id: string, field: string, label: string, buttons: Content) =>
  html`<form id="${id}" class="stack">
    <textarea name="${field}" aria-label="${label}" placeholder="${label}" rows="2" required></textarea>
    <div class="tools">${buttons}</div>
  </form>`;
