import * as z from "zod";
import { measureNames } from "../../../core/measures.js";
import type { Overlay } from "../../../core/overlay.js";
import { failed, refused } from "../../../core/problems.js";
import type { Change, Origin } from "../../../core/proposals.js";
import { clip, fenced, oneLine, shellWord } from "../../../core/text.js";
import type { Context } from "../../../runtime/context.js";
import type { Settings } from "../../../runtime/settings.js";
import { parseSetting } from "../../../runtime/settings/parse.js";
import { settingTable, toSettingKey } from "../../../runtime/settings/table.js";
import { jsonSchemaOf } from "../../deliver/results.js";
import { openLibrary } from "../../plugin/library.js";
import { allowanceOf, isWithinBounds } from "./bounds.js";

// What an agent is asked about a proposal, and what is made of its answer.

export const interpretationSchema = z.object({
  kind: z.enum(["setting", "ticket", "none"]),
  rationale: z.string().trim().min(1).max(5000).describe("Why this does what was asked, or why nothing can"),
  measure: z.enum(measureNames).nullish().describe("What would show whether it helps"),
  setting: z.string().nullish(),
  value: z.string().nullish().describe("The setting's whole new value, as JSON"),
  repo: z.string().nullish(),
  title: z.string().max(200).nullish().describe("The ticket's"),
  body: z.string().max(20_000).nullish().describe("What must be true when the ticket is done"),
});

export const interpretationJsonSchema = jsonSchemaOf(
  interpretationSchema.extend({ question: z.string().nullish().describe("Only if the words could mean two things") }),
);

export interface Brief {
  origin: Origin;
  wording: string;
  overlay: Overlay | undefined;
  settings: Settings;
  /** More headings, each with its text. */
  background: [string, string][];
}

export function interpretationPrompt(context: Context, { origin, wording, overlay, settings, background }: Brief) {
  const offered = Object.keys(settingTable)
    .map(toSettingKey)
    .flatMap((key) => {
      const allowance = allowanceOf(origin, key);
      const now = JSON.stringify(settings[key]);
      return allowance ? `- ${key}, now ${now}, takes ${allowance}. ${settingTable[key].about}` : [];
    });
  const sections = [
    ["The settings that may change", offered.join("\n")],
    ["The repositories that a ticket may change", overlay?.repos.map(({ name }) => `- ${name}`).join("\n") ?? "None."],
    [`The ${origin}`, fenced(wording)],
    ...background,
    ["Your result", `End with one JSON result of this schema:\n\n${JSON.stringify(interpretationJsonSchema)}`],
  ];
  const method = openLibrary(context, undefined, []).find("directive")?.body;
  return [method, ...sections.flatMap(([heading, text]) => (text ? `# ${heading}\n\n${text}` : []))].join("\n\n");
}

/** Throws if the change is a setting's, and would loosen a gate as the settings now stand. */
export function requireWithinBounds(change: Change, origin: Origin, settings: Settings): void {
  if (change.kind !== "setting" || isWithinBounds(origin, toSettingKey(change.key), change.value, settings)) return;
  const value = JSON.stringify(change.value);
  throw refused(
    "loosens_gate",
    `No ${origin} may set ${change.key} to ${value}, which could loosen a gate.`,
    `If you want it, run t3 config set ${change.key} ${shellWord(value)}`,
  );
}

/** The typed change in an agent's result. A refusal means that asking again would not help. */
export function changeIn(result: unknown, { origin, overlay, settings }: Brief): Change {
  const invalid = (why: string) =>
    failed(
      "bad_agent_result",
      `The interpretation is not valid: ${clip(oneLine(why), 500)}`,
      "The next tick asks again.",
    );
  const parsed = interpretationSchema.safeParse(result);
  if (!parsed.success) throw invalid(z.prettifyError(parsed.error));
  const { kind, rationale, setting, value, title, body } = parsed.data;
  const judged = { rationale, measure: parsed.data.measure ?? "first_pass_rate" };
  if (kind === "none") throw refused("nothing_to_change", rationale, "");
  if (kind === "ticket") {
    const names = overlay?.repos.map(({ name }) => name) ?? [];
    const repo = parsed.data.repo || (names.length === 1 && names[0]);
    if (!repo) throw invalid("a ticket needs a repository.");
    if (!names.includes(repo)) throw invalid(`there is no repository ${repo}.`);
    if (!title?.trim() || !body?.trim()) throw invalid("a ticket needs a title and a body.");
    return { kind, repo, title: oneLine(title), body, ...judged };
  }
  if (!setting || !value) throw invalid("a setting needs a name and a value.");
  const key = toSettingKey(setting);
  const change = { kind, key, value: parseSetting(key, value), ...judged };
  requireWithinBounds(change, origin, settings);
  if (JSON.stringify(change.value) !== JSON.stringify(settings[key])) return change;
  throw refused("nothing_to_change", `${key} is ${value} already.`, "");
}
