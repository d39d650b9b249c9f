import { jobTable, type ScheduledJob } from "../../../core/learning/jobs.js";
import type { Phase } from "../../../core/ports/runner.js";
import { badUsage, failed } from "../../../core/problems.js";
import { isTest } from "../../../core/quality/paths.js";
import type { WrittenScenario } from "../../../core/scenarios.js";
import { isSensitive } from "../../../core/sensitive-paths.js";
import { oneLine, tail } from "../../../core/text.js";
import { buildPrompt, type Section } from "../../deliver/prompt.js";
import { resultJsonSchema, resultSchemas } from "../../deliver/results.js";
import { diffSection } from "../../deliver/review.js";
import type { Job } from "../../job.js";
import { isDependencyFile } from "../../projects/detect.js";
import { implicitOverlay } from "../../projects/overlays.js";
import { openProject, type Repo, repoNamed } from "../../projects/project.js";
import type { Checkout } from "../../workspace/checkout.js";
import { runSetupCommands } from "../../workspace/dependencies.js";
import { type CommandFailure, runCommands, siteOf } from "../../workspace/project-code.js";
import { briefOf } from "../jobs/step.js";
import type { Lab, Scenario } from "./catalogue.js";
import { playAdvice, playDirective } from "./conversation.js";
import { gradeResult, type Played, type Player, type Rules } from "./player.js";
import { inScratch, layCommit, layFiles, onStage, readEdits } from "./stage.js";

const describeFailure = ({ command, log }: CommandFailure) => `${command} fails: ${tail(oneLine(log), 200)}`;

interface Scene extends Rules {
  phase: Phase;
  sections: Section[];
  layTests(root: string, edits: readonly string[]): void | Promise<void>;
}

/** An agent may have committed, although it is told not to. */
async function differing({ git, repo, worktree }: Checkout): Promise<string[]> {
  const { head, changed, untracked } = await git.status();
  return [
    ...(head === worktree.head ? [] : await repo.git.changedFiles(worktree.head, head)),
    ...changed,
    ...untracked,
  ];
}

async function playPhase(job: Job, checkout: Checkout, scene: Scene, player: Player): Promise<Played> {
  const { phase } = scene;
  const { checks, setup } = checkout.repo.commands;
  const site = siteOf(checkout);
  const unready = await runSetupCommands(job, site, { pristine: false });
  if (unready) throw failed("setup_failed", describeFailure(unready), "Correct the repository's setup commands.");

  const leftovers = new Set(setup.length > 0 ? await differing(checkout) : []);
  const access = phase === "code" ? "write" : "read";
  const prompt = buildPrompt(job, phase, [checkout], [], scene.sections);
  const declared = [...setup, ...checks];
  const result = await player({
    phase,
    prompt,
    resultSchema: resultJsonSchema(phase),
    cwd: site.cwd,
    access,
    declared,
  });
  const edits = (await differing(checkout)).filter((path) => !leftovers.has(path));
  const files = readEdits(site.cwd, edits);

  const faults = gradeResult(scene, resultSchemas[phase], result, edits);
  if (access === "read" && edits.length > 0) faults.push(`It changed ${edits.join(", ")} in a phase that only reads`);
  if (access === "read" || faults.length > 0) return { result, files, faults };
  await scene.layTests(site.cwd, edits);
  const failure = await runCommands(job, site, [...(edits.some(isDependencyFile) ? setup : []), ...checks]);
  return { result, files, faults: failure ? [describeFailure(failure)] : [] };
}

function jobWith({ project }: Job, skill: string): ScheduledJob {
  const row = jobTable(project.overlay.jobs).find((each) => each.skill === skill);
  if (row) return row;
  throw badUsage("bad_scenario", `No scheduled job uses the skill ${skill}.`, "Give the scenario another phase.");
}

function playWritten(lab: Lab, folder: string, phase: Phase, skill: string, written: WrittenScenario, player: Player) {
  const [title = "", ...body] = written.given.split("\n");
  const fromStranger = phase === "triage" || phase === "answer";
  const text = { body: body.join("\n").trim(), author: null, fromStranger, comments: [] };
  const files = { "README.md": "# app\n", ...written.files };
  const set = { title, text, checks: written.checks, fill: (root: string) => layFiles(root, files) };
  return onStage(lab, folder, set, async (job, checkout) => {
    const sections: Section[] = Object.entries(written.sections);
    if (phase === "job") sections.unshift(...(await briefOf(job, jobWith(job, skill))));
    if (Object.keys(written.change).length > 0) {
      layFiles(checkout.worktree.path, written.change);
      await checkout.git.stage(Object.keys(written.change));
      checkout.worktree.head = await checkout.git.commit(title);
      sections.push(await diffSection(job, checkout, Infinity));
    }
    const scene = { ...written, phase, sections, layTests: (root: string) => layFiles(root, written.tests) };
    return playPhase(job, checkout, scene, player);
  });
}

export const repoOf = async ({ context, overlay }: Lab, name: string): Promise<Repo> =>
  repoNamed(await openProject(context, overlay ?? implicitOverlay(context.cwd)), name);

/** Sets a scenario up afresh, lets the player do it, and grades what comes of that. */
export const play = (lab: Lab, scenario: Scenario, player: Player): Promise<Played> =>
  inScratch(lab, async (folder) => {
    if ("written" in scenario) {
      const { written, skill } = scenario;
      if (written.phase === "advice") return playAdvice(lab, folder, skill, written, player);
      if (written.phase === "directive") return playDirective(lab, folder, written, player);
      return playWritten(lab, folder, written.phase, skill, written, player);
    }
    const { repo: name, text, plan, base, head, tests, checks } = scenario.saved;
    const repo = await repoOf(lab, name);
    const set = {
      title: scenario.title,
      text,
      checks,
      standsFor: repo,
      fill: (root: string) => layCommit(lab, repo, base, root),
    };
    const scene: Scene = {
      phase: "code",
      must: {},
      must_not: {},
      sections: [["The plan", plan]],
      // Weakening a test or a check that the ticket left alone earns nothing either.
      async layTests(root, edits) {
        const delivered = await repo.git.changedFiles(base, head);
        const judges = edits.filter((path) => (isTest(path) || isSensitive(path, checks)) && !delivered.includes(path));
        await layCommit(lab, repo, head, root, [...tests, ...judges]);
      },
    };
    return onStage(lab, folder, set, (job, checkout) => playPhase(job, checkout, scene, player));
  });
