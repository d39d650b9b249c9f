import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { SkillChange } from "../../../core/learning/suggestion.js";
import type { Overlay } from "../../../core/overlay.js";
import { badUsage } from "../../../core/problems.js";
import type { Context } from "../../../runtime/context.js";
import { expandPath, isFile, readTextFile, replaceFile } from "../../files.js";
import { openLibrary } from "../../plugin/library.js";

export const SKILL_CHANGED = "skill.changed";

/** A skill's text with one more paragraph, unless it has that already. */
export const withParagraph = (skill: string, text: string): string =>
  skill.includes(text) ? skill : `${skill.trimEnd()}\n\n${text}\n`;

/** The overlay's own skill of that name, or where a new one goes. t3's own skills are never written to. */
export function skillFileOf(context: Context, overlay: Overlay, skill: string): string {
  const [folder] = overlay.skills;
  if (!folder)
    throw badUsage(
      "no_skills",
      `${overlay.name} has no folder of skills to change.`,
      'Name one under "skills" in its overlay, or save this with t3 memory add.',
    );
  const { ofOverlay, find } = openLibrary(context, overlay, []);
  const known = ofOverlay.find((name) => name === skill || name === `${overlay.name}:${skill}`);
  return find(known ?? "")?.file ?? join(expandPath(folder, overlay.dir, context.userHome), skill, "SKILL.md");
}

/** It only ever adds, so nothing that a person wrote is lost. */
export async function changeSkill(context: Context, overlay: Overlay, change: SkillChange): Promise<string> {
  const { skill, text, general } = change;
  const file = skillFileOf(context, overlay, skill);
  const before = isFile(file)
    ? readTextFile(file)
    : `---\nname: ${skill}\ndescription: What ${overlay.name} has learned.\n---\n\n# More on ${skill}`;
  replaceFile(isFile(file) ? realpathSync(file) : file, withParagraph(before, text), 0o644);
  const [message, data] = [`Added to ${file}`, { overlay: overlay.id, skill, text, general }];
  await context.store.write((tx) => tx.log({ kind: SKILL_CHANGED, message, data }));
  return message;
}
