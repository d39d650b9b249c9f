import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { inDependencyOrder } from "../../core/order.js";
import { type Overlay, overlaySchema, type RepoConfig } from "../../core/overlay.js";
import { fillIn, templatesOf } from "../../core/placeholders.js";
import { plainly } from "../../core/plainly.js";
import { badUsage, Failure, type Problem } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import type { Context } from "../../runtime/context.js";
import { expandPath, isFile } from "../files.js";
import { parseJsoncFile } from "../jsonc.js";

/** The keys that the schema allows at a path. */
function keysAt(schema: z.core.$ZodType, path: readonly PropertyKey[]): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return keysAt(schema.unwrap(), path);
  if (schema instanceof z.ZodPrefault || schema instanceof z.ZodLazy) return keysAt(schema.unwrap(), path);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, path));
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, rest);
  if (!(schema instanceof z.ZodObject)) return [];
  return step === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[String(step)], rest);
}

const pathText = (path: readonly PropertyKey[]) =>
  path
    .map((part) => (typeof part === "number" ? `[${part}]` : `.${String(part)}`))
    .join("")
    .slice(1) || "the top level";

function explainIssue(file: string, issue: z.core.$ZodIssue): Problem[] {
  const problem = (path: readonly PropertyKey[], message: string, next: string) => ({
    code: "bad_overlay",
    message: `${file}: ${pathText(path)}: ${message}.`,
    next,
  });
  if (issue.code === "unrecognized_keys") {
    const known = [...new Set(keysAt(overlaySchema, issue.path))];
    return issue.keys.map((key) =>
      problem(
        [...issue.path, key],
        "there is no such key",
        suggest(key, known, `The keys here are: ${known.join(", ")}.`),
      ),
    );
  }
  if (issue.code !== "invalid_type") {
    const { message } = (issue.code === "invalid_key" && issue.issues[0]) || issue;
    return [problem(issue.path, message, "Correct that value. docs/overlays.md describes every key.")];
  }
  const wanted =
    { array: "a list in square brackets", string: "text in quotes", boolean: "true or false", number: "a number" }[
      String(issue.expected)
    ] ?? "an object in braces";
  return [
    problem(issue.path, issue.input === undefined ? "it is missing" : "it is of the wrong kind", `Give it ${wanted}.`),
  ];
}

/** The placeholders that a ticket with every repository would have. */
const placeholdersOf = (repos: readonly RepoConfig[]) => [
  ...["name", "dir", "branch"].map((key) => `ticket.${key}`),
  ...repos.flatMap(({ name, database, services }) => [
    `repos.${name}.path`,
    ...(database ? [`databases.${name}.name`, `databases.${name}.url`] : []),
    ...Object.entries(services).flatMap(([service, { port }]) =>
      port ? [`services.${service}.url`, `services.${service}.port`] : [],
    ),
  ]),
];

/** What the schema cannot see: names that must be unique, or must refer to something. */
function checkReferences({ repos, e2e }: Overlay, file: string): void {
  const mistake = (key: string, message: string, next: string) =>
    badUsage("bad_overlay", `${file}: ${key}: ${message}.`, next);
  function requireAmong(key: string, name: string | undefined, known: string[]) {
    if (name && !known.includes(name))
      throw mistake(key, `there is no ${name}`, suggest(name, known, `Use one of: ${known.join(", ")}.`));
  }
  const services = repos.flatMap((repo) =>
    Object.entries(repo.services).map(([name, config]) => ({ name, ...config })),
  );
  inDependencyOrder(services, `${file}: services`);
  const portless = services.find(({ port, ready }) => !port && typeof ready === "string");
  if (portless)
    throw mistake(`services.${portless.name}.ready`, "a path needs a port", 'Use { "command": … }, or give it a port.');

  // Only Compose knows its file's services.
  const hasCompose = repos.some(({ compose }) => compose);
  const values = new Map(placeholdersOf(repos).map((key) => [key, ""]));
  for (const repo of repos) {
    for (const [key, text] of templatesOf(repo))
      fillIn(hasCompose ? text.replaceAll("${services.", "") : text, values, `${file}: ${repo.name}'s ${key}`);
    const { database } = repo;
    if (database?.kind !== "command") continue;
    for (const key of ["create", "drop", "url"] as const)
      fillIn(database[key], new Map([["database.name", ""]]), `${file}: ${repo.name}'s database.${key}`);
  }

  const namesOf = (items: readonly { name: string }[]) => items.map(({ name }) => name);
  if (e2e?.runner === "project") requireAmong("e2e.repo", e2e.repo, namesOf(repos));
  if (!hasCompose) requireAmong("e2e.service", e2e?.service, namesOf(services));
}

/** `file` names the overlay in errors, and is where its relative paths start. */
export function checkOverlay(value: unknown, file: string, userHome: string): Overlay {
  const parsed = overlaySchema.safeParse(value, { reportInput: true, error: plainly });
  if (!parsed.success)
    throw new Failure(
      "usage",
      parsed.error.issues.flatMap((issue) => explainIssue(file, issue)),
    );
  const dir = dirname(file);
  const repos = parsed.data.repos.map((repo) => {
    const path = expandPath(repo.path, dir, userHome);
    return { ...repo, path: existsSync(path) ? realpathSync(path) : path };
  });
  const overlay = { ...parsed.data, id: parsed.data.name, dir, repos: inDependencyOrder(repos, `${file}: repos`) };
  checkReferences(overlay, file);
  return overlay;
}

export const isOverlayModule = (file: string): boolean => /\.[cm]?[jt]s$/.test(file) && isFile(file);

export async function readOverlayFile(context: Context, file: string): Promise<Overlay> {
  const value = isOverlayModule(file)
    ? await (await import("./overlay-module.js")).evaluateOverlay(context, file)
    : parseJsoncFile(file, "bad_overlay");
  return checkOverlay(value, file, context.userHome);
}
