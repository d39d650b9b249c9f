import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import type * as z from "zod";
import { inDependencyOrder } from "../../core/order.js";
import { type Overlay, overlaySchema } from "../../core/overlay.js";
import { badUsage, Failure, type Problem } from "../../core/problems.js";
import { expandPath, readTextFile } from "../files.js";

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

function explainIssue(file: string, issue: z.core.$ZodIssue): Problem {
  const key = issue.path
    .map((part) => (typeof part === "number" ? `[${part}]` : `.${String(part)}`))
    .join("")
    .slice(1);
  return {
    code: "bad_overlay",
    message: `${file}: ${key || "the top level"}: ${issue.message}.`,
    next: "docs/overlays.md lists every key.",
  };
}

/** `file` names the overlay in errors, and is where its relative paths start. */
export function checkOverlay(value: unknown, file: string, userHome: string): Overlay {
  const parsed = overlaySchema.safeParse(value);
  if (!parsed.success)
    throw new Failure(
      "usage",
      parsed.error.issues.map((issue) => explainIssue(file, issue)),
    );
  const repos = parsed.data.repos.map((repo) => {
    const path = expandPath(repo.path, dirname(file), userHome);
    return { ...repo, path: existsSync(path) ? realpathSync(path) : path };
  });
  return { ...parsed.data, id: parsed.data.name, repos: inDependencyOrder(repos, `${file}: repos`) };
}

export const readOverlayFile = (file: string, userHome: string): Overlay =>
  checkOverlay(parseJsonc(file), file, userHome);
