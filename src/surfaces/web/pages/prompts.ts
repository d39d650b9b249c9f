import { html } from "hono/html";
import type { Context } from "../../../runtime/context.js";
import { read, type View } from "../commands.js";
import { patchTable } from "../diff.js";
import {
  type Address,
  badge,
  button,
  card,
  heading,
  link,
  numberOf,
  type Page,
  submit,
  table,
  when,
} from "../parts.js";

const fields = ({ description = "", template = "" }) =>
  html`<label>Description <input name="description" maxlength="200" value="${description}" /></label>
    <label>Template <textarea class="code" name="template" rows="8" required>${template}</textarea></label>
    <p class="hint"><code>{{name}}</code> is a parameter, and <code>{{name=value}}</code> gives it a default.</p>`;

export const prompts: Page = async (context) => {
  const rows = (await read(context, "prompts list")).map(({ name, description, parameters, version, saved_at }) => [
    html`<a class="title" data-item href="/prompts/${name}">${name}</a>
      <p class="hint">${description}</p>`,
    html`<code>${parameters.map((each) => each.name).join(", ") || "–"}</code>`,
    version,
    when(context, saved_at),
  ]);
  const form = html`<form id="new-prompt" class="padded stack">
    <label>Name <input name="name" required /></label>
    ${fields({})} ${submit("Save", "prompts save", {}, { style: "primary" })}
  </form>`;
  return {
    title: "Prompts",
    body: html`${heading("Prompts", "Instructions that you reuse. Every version is kept.")}
      <div class="split">
        <div class="card">${table(["Prompt", "Parameters", "Version", "Saved"], rows, "No prompts yet.")}</div>
        ${card("New prompt", form)}
      </div>`,
  };
};

async function trial(context: Context, { name, version, parameters }: View<"prompts show">, { path, query }: Address) {
  const values = parameters.map((each) => ({ ...each, value: query[`arg.${each.name}`] ?? each.default }));
  const arg = values.map((each) => `${each.name}=${each.value ?? `{{${each.name}}}`}`);
  const { text } = await read(context, "prompts render", { name, version, arg });
  return html`<form id="trial" class="padded stack" action="${path}" data-stay>
    ${query.version && html`<input type="hidden" name="version" value="${version}" />`}
    ${values.map((each) => html`<label>${each.name} <input name="arg.${each.name}" value="${each.value}" /></label>`)}
    ${values.length > 0 && html`<div class="tools"><button class="button">Fill it in</button></div>`}
    <pre class="rendered">${text}</pre>
  </form>`;
}

export const prompt: Page = async (context, request) => {
  const shown = await read(context, "prompts show", { name: request.id, version: numberOf(request.query.version) });
  const { name, version, description, change, versions } = shown;
  const isNewest = version === versions[0]?.version;
  const editor = html`<form id="prompt-${version}" class="padded stack">
    ${fields(shown)}
    <div class="tools">
      ${submit(isNewest ? "Save a new version" : "Restore as a new version", "prompts save", { name }, { style: "primary", goTo: request.path })}
    </div>
  </form>`;
  const history = versions.map(
    (each) =>
      html`<li class="run">
        <a href="${link(request.path, { version: each.version })}">Version ${each.version}</a>
        ${each.version === version && badge("shown")}<span>${when(context, each.saved_at)}</span>
      </li>`,
  );
  const confirm = `Delete ${name}, with all of its versions?`;
  return {
    title: name,
    body: html`${heading(name, description, button("Delete", "prompts delete", { name }, { style: "danger", confirm, goTo: "/prompts" }))}
      <div class="split">
        <div class="stack">
          ${card(`Version ${version}`, editor)}
          ${change && card(`Changed from version ${version - 1}`, patchTable(change.split("\n")))}
        </div>
        <div class="stack">
          ${card("Try it", await trial(context, shown, request))}
          ${card(
            "History",
            html`<ul class="rows">
              ${history}
            </ul>`,
          )}
        </div>
      </div>`,
  };
};
