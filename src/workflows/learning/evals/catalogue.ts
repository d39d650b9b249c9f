import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { jobTable } from "../../../core/learning/jobs.js";
import type { Overlay } from "../../../core/overlay.js";
import { phases } from "../../../core/ports/runner.js";
import { badUsage } from "../../../core/problems.js";
import { type SavedTicket, scenarioSchema, type WrittenScenario } from "../../../core/scenarios.js";
import { skillOfPhase } from "../../../core/skills.js";
import { suggest } from "../../../core/suggest.js";
import { oneLine } from "../../../core/text.js";
import type { Context } from "../../../runtime/context.js";
import { readSettings, type Settings } from "../../../runtime/settings.js";
import { isFile } from "../../files.js";
import { openLibrary, type SkillFile, skillsFolder } from "../../plugin/library.js";
import { parseJsoncFile } from "../../jsonc.js";
import { currentPlace } from "../../projects/overlays.js";

/** Where scenarios run: with the current overlay's skills and settings, if there is one. */
export interface Lab {
  context: Context;
  overlay: Overlay | undefined;
  settings: Settings;
}

export type Scenario = { name: string } & (
  { skill: string; written: WrittenScenario } | { saved: SavedTicket; title: string }
);

export async function openLab(context: Context): Promise<Lab> {
  const overlay = (await currentPlace(context))?.overlay;
  return { context, overlay, settings: await readSettings(context, overlay?.id) };
}

export const libraryOf = ({ context, overlay, settings }: Lab) =>
  openLibrary(context, overlay, settings.excluded_skills);

/** Without those that are excluded, which no prompt holds. */
function skillsOf(lab: Lab): SkillFile[] {
  const library = libraryOf(lab);
  const { skills } = library.resolve([...readdirSync(skillsFolder(lab.context)), ...library.ofOverlay]);
  return skills.sort((a, b) => a.name.localeCompare(b.name));
}

function scenariosOf(skill: SkillFile): Scenario[] {
  const file = join(dirname(skill.file), "scenarios.jsonc");
  const parsed = z.array(scenarioSchema).safeParse(isFile(file) ? parseJsoncFile(file, "bad_scenario") : []);
  if (parsed.success)
    return parsed.data.map((written) => ({ name: `${skill.name}/${written.name}`, skill: skill.name, written }));
  throw badUsage(
    "bad_scenario",
    `${file}: ${oneLine(z.prettifyError(parsed.error))}`,
    "docs/experiments.md describes every key.",
  );
}

/** A repository's rows from before it had an overlay still count. */
const ownRows = ({ context, overlay }: Lab) =>
  context.store.db
    .selectFrom("scenarios")
    .selectAll()
    .where("overlay", "in", [overlay?.id ?? "", ...(overlay?.repos.map(({ path }) => path) ?? [])])
    .orderBy("created_at")
    .execute();

/** Each of `names` is a scenario's or a skill's. With none, it gives every scenario. */
export async function findScenarios(lab: Lab, names: readonly string[]): Promise<Scenario[]> {
  const saved = (await ownRows(lab)).flatMap(({ name, summary, definition }) =>
    definition ? { name, title: summary, saved: definition } : [],
  );
  const all = [...skillsOf(lab).flatMap(scenariosOf), ...saved];
  const namesOf = (scenario: Scenario) => [scenario.name, ...("skill" in scenario ? [scenario.skill] : [])];
  const known = all.flatMap(namesOf);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw badUsage(
      "unknown_scenario",
      `There is no scenario ${unknown}.`,
      suggest(unknown, known, "t3 eval coverage lists them."),
    );
  return all.filter((scenario) => names.length === 0 || namesOf(scenario).some((name) => names.includes(name)));
}

/** A skill is `required` to have a scenario if it is t3's own, and goes into the prompts of runs that nobody watches. */
export async function readCoverage(lab: Lab) {
  const ofJobs = jobTable({}).flatMap(({ skill }) => skill ?? []);
  const ofPhases = phases.map((phase) => skillOfPhase[phase]);
  const unattended = libraryOf(lab).resolve(["directive", ...ofPhases, ...ofJobs]).skills;
  const rows = await ownRows(lab);
  const saved = rows.filter(({ definition }) => definition);
  const isSaved = (ticket: number | null) => saved.some(({ ticket_id }) => ticket_id === ticket);
  return {
    skills: skillsOf(lab).map((skill) => ({
      skill: skill.name,
      required: unattended.some(({ name }) => name === skill.name),
      scenarios: scenariosOf(skill).map(({ name }) => name),
    })),
    saved,
    candidates: rows.filter(({ definition, ticket_id }) => !definition && !isSaved(ticket_id)),
  };
}
