import type { RepoConfig } from "./overlay.js";
import { badUsage } from "./problems.js";
import { suggest } from "./suggest.js";

/** Only these are t3's, so that a shell's own `${VARIABLE}` passes through. */
const placeholder = /\$\{((?:services?|databases?|repos?|ticket)\.[\w.-]+)\}/g;

export const placeholdersIn = (text: string): string[] => [...text.matchAll(placeholder)].map(([, name = ""]) => name);

/** Each of a repository's texts that may hold the ticket's placeholders, with its key. */
export function templatesOf({ env, services }: RepoConfig): [key: string, text: string][] {
  const under = (prefix: string, texts: Record<string, string>) =>
    Object.entries(texts).map(([key, text]): [string, string] => [`${prefix}.${key}`, text]);
  return [
    ...under("env", env),
    ...Object.entries(services).flatMap(([name, { run, ready, env }]) => [
      ...under(`services.${name}`, { run, ...(typeof ready === "object" && { "ready.command": ready.command }) }),
      ...under(`services.${name}.env`, env),
    ]),
  ];
}

/** Fills in `${services.api.url}` and its kin. `where` names the text in an error. */
export const fillIn = (text: string, values: ReadonlyMap<string, string>, where: string): string =>
  text.replace(placeholder, (whole, name: string) => {
    const value = values.get(name);
    if (value !== undefined) return value;
    const known = [...values.keys()];
    throw badUsage(
      "bad_overlay",
      `${where}: ${whole} has no value.`,
      suggest(name, known, `These have one: ${known.join(", ")}.`),
    );
  });
