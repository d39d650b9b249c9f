import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../files.js";
import { changedAt, readIfThere } from "./checkouts.js";

/**
 * - `engaged`: teatree is on.
 * - `loaded`: a skill's file, whose text the model has. `suggested`: one that it has been told of.
 * - `edited`: the top of a checkout.
 * - `asked`: a deferred question whose answer the model has not heard.
 * - `blocked`: a time that a goal kept this turn from ending.
 */
type Kind = "engaged" | "loaded" | "suggested" | "edited" | "asked" | "blocked";

/** What the hooks remember of one Claude Code conversation. */
export interface Conversation {
  id: string;
  recall(kind: Kind): string[];
  remember(kind: Kind, ...values: string[]): void;
  /** Without values, it forgets all of the kind. */
  forget(kind: Kind, ...values: string[]): void;
}

const KEPT_MS = 90 * 24 * 3600 * 1000;

const conversationsFolder = (home: string) => join(home, "hooks", "conversations");

export function forgetOldConversations(home: string, now: number): void {
  const folder = conversationsFolder(home);
  const files = namesIn(folder).map((name) => join(folder, name));
  for (const file of files) if ((changedAt(file) ?? now) < now - KEPT_MS) rmSync(file, { force: true });
}

/** Hooks run side by side, so the file is only ever appended to. */
export function openConversation(home: string, id: string): Conversation {
  const file = join(conversationsFolder(home), `${encodeURIComponent(id)}.log`);
  const facts = new Map<string, Set<string>>();
  const valuesOf = (kind: string) => facts.get(kind) ?? new Set<string>();

  function apply(line: string) {
    const [, sign, kind = "", encoded = ""] = /^([+-])(\w+) (.*)$/.exec(line) ?? [];
    const values = valuesOf(kind);
    values[sign === "+" ? "add" : "delete"](decodeURI(encoded));
    facts.set(kind, values);
  }

  function append(sign: string, kind: Kind, values: string[]) {
    if (values.length === 0) return;
    const lines = values.map((value) => `${sign}${kind} ${encodeURI(value)}`);
    mkdirSync(conversationsFolder(home), { recursive: true, mode: 0o700 });
    appendFileSync(file, `${lines.join("\n")}\n`);
    lines.forEach(apply);
  }

  readIfThere(file)?.split("\n").forEach(apply);
  return {
    id,
    recall: (kind) => [...valuesOf(kind)],
    remember: (kind, ...values) =>
      append(
        "+",
        kind,
        [...new Set(values)].filter((value) => !valuesOf(kind).has(value)),
      ),
    forget: (kind, ...values) => append("-", kind, values.length > 0 ? values : [...valuesOf(kind)]),
  };
}
