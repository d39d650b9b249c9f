import { badUsage } from "./problems.js";
import { suggest } from "./suggest.js";

/** `{{name}}`, or `{{name=default}}`. Braces around anything else, such as a workflow's `${{ x }}`, are plain text. */
const placeholder = /\{\{([a-z]\w*)(?:=([^{}\n]*))?\}\}/gi;

export interface Parameter {
  name: string;
  default: string | null;
}

/** In the order of first use. A default that is given once holds for every use. */
export function parametersOf(template: string): Parameter[] {
  const defaults = new Map<string, string | null>();
  for (const [, name = "", fallback = null] of template.matchAll(placeholder))
    defaults.set(name, defaults.get(name) ?? fallback);
  return [...defaults].map(([name, fallback]) => ({ name, default: fallback }));
}

/** Fills every placeholder in one pass, so a value is never read as a template. */
export function fillTemplate(template: string, given: ReadonlyMap<string, string>): string {
  const values = new Map(parametersOf(template).map((each) => [each.name, given.get(each.name) ?? each.default]));
  const names = [...values.keys()];
  const stray = [...given.keys()].find((name) => !values.has(name));
  if (stray !== undefined) {
    const takes = `It takes ${names.join(", ") || "none"}.`;
    throw badUsage("unknown_parameter", `The prompt has no parameter ${stray}.`, suggest(stray, names, takes));
  }
  const missing = names.filter((name) => values.get(name) === null);
  if (missing.length > 0) {
    const next = `Add ${missing.map((name) => `--arg ${name}=VALUE`).join(" ")}`;
    throw badUsage("missing_parameter", `The prompt needs a value for ${missing.join(", ")}.`, next);
  }
  return template.replace(placeholder, (_all, name: string) => values.get(name) ?? "");
}
