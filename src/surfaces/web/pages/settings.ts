import { html } from "hono/html";
import { showValue } from "../../../commands/config/shape.js";
import { read, type View } from "../commands.js";
import { badge, button, empty, heading, icon, type Page, submit } from "../parts.js";

function row({ key, value, source, about, choices }: View<"config list">[number]) {
  const current = value === null ? "" : showValue(value);
  const options = choices.map((choice) => html`<option ${choice === current && "selected"}>${choice}</option>`);
  return html`<li>
    <form id="setting-${key}" class="setting">
      <div>
        <label for="value-${key}"><code>${key}</code></label> ${source !== "default" && badge(source)}
        <p class="hint">${about}</p>
      </div>
      <div class="tools">
        ${
          choices.length > 0
            ? html`<select id="value-${key}" name="value">
                ${options}
              </select>`
            : html`<input id="value-${key}" name="value" value="${current}" placeholder="not set" required />`
        }
        ${submit("Save", "config set", { key }, { style: "primary" })}
        ${/^(global|overlay)$/.test(source) && button("Reset", "config unset", { key })}
      </div>
    </form>
  </li>`;
}

export const settings: Page = async (context, { query: { find = "" } }) => {
  const found = (await read(context, "config list")).filter(({ key, about }) =>
    `${key} ${about}`.toLowerCase().includes(find.toLowerCase()),
  );
  const scope = context.overlay?.by === "flag" ? `the overlay ${context.overlay.name}` : "every overlay";
  const filter = html`<form id="filter" class="search" action="/settings">
    ${icon("search")}<input
      name="find"
      type="search"
      aria-label="Find a setting"
      placeholder="Find a setting"
      value="${find}"
    />
  </form>`;
  return {
    title: "Settings",
    body: html`${heading("Settings", `A change here is for ${scope}.`, filter)}
      <div class="card">
        ${
          found.length > 0
            ? html`<ul class="rows">
                ${found.map(row)}
              </ul>`
            : empty("No setting matches.")
        }
      </div>`,
  };
};
