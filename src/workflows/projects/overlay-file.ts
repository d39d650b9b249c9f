import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import * as z from "zod";
import { inDependencyOrder } from "../../core/order.js";
import { type Overlay, overlaySchema } from "../../core/overlay.js";
import { fillIn } from "../../core/placeholders.js";
import { badUsage, Failure, type Problem } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import type { Context } from "../../runtime/context.js";
import { expandPath, isFile, readTextFile } from "../files.js";

function parseJsonc(file: string): unknown {
  const text = readTextFile(file);
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;
  const line = text.slice(0, first.offset).split("\n").length;
  const what = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  throw badUsage(
    "bad_overlay",
    `${file}, line ${line}: ${what}.`,
    "Use JSON with straight quotes. Comments and trailing commas are allowed.",
  );
}

/** The keys that the schema allows at a path. */
function keysAt(schema: z.core.$ZodType, path: readonly PropertyKey[]): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return keysAt(schema.unwrap(), path);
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

/** What the schema cannot see: names that must be unique, or must refer to something. */
function checkReferences({ repos, e2e }: Overlay, file: string): void {
  const services = repos.flatMap((repo) => Object.entries(repo.services).map(([name, { after }]) => ({ name, after })));
  inDependencyOrder(services, `${file}: services`);
  const values = new Map(
    [
      ...["name", "dir", "branch"].map((key) => `ticket.${key}`),
      ...repos.flatMap(({ name, database }) => [
        `repos.${name}.path`,
        ...(database ? [`databases.${name}.name`, `databases.${name}.url`] : []),
      ]),
      ...services.flatMap(({ name }) => [`services.${name}.url`, `services.${name}.port`]),
    ].map((key) => [key, ""]),
  );
  // Only Compose knows its file's services.
  const fromCompose = repos.some(({ compose }) => compose) ? /\$\{services\.[^}]+\}/g : /$^/g;
  for (const repo of repos) {
    const groups = [
      ["env", repo.env] as const,
      ...Object.entries(repo.services).map(([name, { env, run }]) => [`services.${name}`, { ...env, run }] as const),
    ];
    for (const [group, texts] of groups) {
      for (const [key, text] of Object.entries(texts))
        fillIn(text.replace(fromCompose, ""), values, `${file}: ${repo.name}'s ${group}.${key}`);
    }
  }
  const names = repos.map(({ name }) => name);
  if (e2e?.runner === "project" && e2e.repo && !names.includes(e2e.repo)) {
    throw badUsage(
      "bad_overlay",
      `${file}: e2e.repo: there is no repository ${e2e.repo}.`,
      suggest(e2e.repo, names, `Use one of: ${names.join(", ")}.`),
    );
  }
}

/** `file` names the overlay in errors, and is where its relative paths start. */
export function checkOverlay(value: unknown, file: string, userHome: string): Overlay {
  const parsed = overlaySchema.safeParse(value, { reportInput: true });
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

export async function readOverlayFile(context: Context, file: string): Promise<Overlay> {
  const isModule = /\.[cm]?[jt]s$/.test(file) && isFile(file);
  const value = isModule
    ? await (await import("./overlay-module.js")).evaluateOverlay(context, file)
    : parseJsonc(file);
  return checkOverlay(value, file, context.userHome);
}
