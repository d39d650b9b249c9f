import * as z from "zod";
import { badUsage, done } from "../../core/problems.js";
import { parseRunner } from "../../core/runner-spec.js";
import { clip, dollars, oneLine } from "../../core/text.js";
import { defineCommand } from "../../runtime/command.js";
import { findScenarios, openLab } from "../../workflows/learning/evals/catalogue.js";
import { type Row, runLive, runRecorded } from "../../workflows/learning/evals/lanes.js";
import { lines, paragraphs } from "../shapes.js";

const shortName = (agent: string) => clip(oneLine(agent), 30);

function tally(rows: readonly Row[], { lane, agent }: Row): string {
  const own = rows.filter((row) => row.lane === lane && row.agent === agent);
  const passed = own.filter(({ verdict }) => verdict === "passed").length;
  const cost = lane === "live" ? `, for ${dollars(own.reduce((sum, row) => sum + row.cost_usd, 0))}` : "";
  return `${shortName(agent)} (${lane}): ${passed} of ${own.length} passed${cost}`;
}

export const command = defineCommand({
  details:
    "Without --live no model is asked: recordings are graded against today's prompts, schemas and checks. The recordings that come with t3 are scripted, and say nothing of how a model does.",
  needs: "work",
  alsoNeeds: ({ live }) => (live ? ["configure"] : []),
  input: z.object({
    names: z.array(z.string()).default([]).describe("Scenarios, or skills. By default, all"),
    live: z.boolean().default(false).describe("Also give each to a real agent, which costs money"),
    agent: z.array(z.string()).optional().describe("A runner for the live lane. Give several to compare them"),
  }),
  positional: ["names"],
  output: z.object({
    results: z.array(
      z.object({
        scenario: z.string(),
        lane: z.enum(["recorded", "live"]),
        agent: z.string(),
        verdict: z.enum(["passed", "failed", "error"]),
        detail: z.string(),
        cost_usd: z.number(),
        run: z.int().nullable().describe("For t3 audit show"),
      }),
    ),
  }),

  async run({ names, live, agent }, context) {
    if (agent && !live) throw badUsage("bad_usage", "--agent chooses who runs the live lane.", "Add --live.");
    agent?.forEach(parseRunner);
    const lab = await openLab(context);
    const results: Row[] = [];
    for (const scenario of await findScenarios(lab, names)) {
      results.push(...(await runRecorded(lab, scenario)));
      for (const runner of live ? (agent ?? [undefined]) : []) results.push(await runLive(lab, scenario, runner));
    }
    const failures = results.filter(({ verdict }) => verdict !== "passed");
    if (failures.length === 0) return done({ results });
    const message = `${failures.length} of ${results.length} did not pass.`;
    const run = failures.find((row) => row.run)?.run;
    const next = run ? `t3 audit show ${run} shows one of the runs.` : "Mend the skill, or else its scenario.";
    return { status: "failed", problems: [{ code: "evals_failed", message, next }], value: { results } };
  },

  render: ({ results }, { table, state, faint }) =>
    paragraphs(
      table(
        results.map((row) => [row.scenario, row.lane, shortName(row.agent), state(row.verdict), row.detail]),
        ["scenario", "lane", "agent", "verdict", "detail"],
      ),
      lines(...new Set(results.map((row) => tally(results, row)))),
      results.every(({ lane }) => lane === "recorded") && faint("No model was asked. --live asks one."),
    ),
});
