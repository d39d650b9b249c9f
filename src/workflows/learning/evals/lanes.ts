import { hash } from "node:crypto";
import type { Phase } from "../../../core/ports/runner.js";
import { asFailure } from "../../../core/problems.js";
import { type Recording, type SavedTicket, untaught } from "../../../core/scenarios.js";
import { oneLine } from "../../../core/text.js";
import { ownText } from "../../../core/ticket.js";
import { chooseRunner } from "../../deliver/runners.js";
import { runAside } from "../run-aside.js";
import type { Lab, Scenario } from "./catalogue.js";
import { play, repoOf } from "./play.js";
import type { Player, Task } from "./player.js";
import { layCommit, layFiles } from "./stage.js";

/** A line of the one results table. In the recorded lane, `agent` is whoever made the recording. */
export interface Row {
  scenario: string;
  lane: "recorded" | "live";
  agent: string;
  verdict: "passed" | "failed" | "error";
  detail: string;
  cost_usd: number;
  run: number | null;
}

/** `work` gives the faults, and may fill in more of the row. A scenario that cannot be played stops no other. */
async function rowOf(lab: Lab, known: Pick<Row, "scenario" | "lane" | "agent">, work: (row: Row) => Promise<string[]>) {
  const row: Row = { ...known, verdict: "passed", detail: "", cost_usd: 0, run: null };
  lab.context.audience.activity(known.scenario);
  try {
    const faults = await work(row);
    return faults.length > 0 ? { ...row, verdict: "failed" as const, detail: faults.join("; ") } : row;
  } catch (error) {
    lab.context.signal.throwIfAborted();
    return { ...row, verdict: "error" as const, detail: oneLine(asFailure(error).message) };
  }
}

/** Without the folder and the commits, which differ each time. */
const hashOf = ({ prompt, cwd }: Task) => hash("sha1", prompt.replaceAll(cwd, "").replace(/\b[0-9a-f]{40,64}\b/g, ""));

/** A recording speaks only for the scenario as it then was. */
const versionOf = (scenario: Scenario) => hash("sha1", JSON.stringify(scenario));

async function replay(lab: Lab, scenario: Scenario, { result, files }: Recording) {
  const asked = { prompt: "", hash: "" };
  const { faults } = await play(lab, scenario, async (task) => {
    Object.assign(asked, { prompt: task.prompt, hash: hashOf(task) });
    layFiles(task.cwd, files);
    return result;
  });
  return { faults, ...asked };
}

const DELIVERED = { summary: "As it was delivered." };

const asDelivered =
  (lab: Lab, { repo: name, base, head }: SavedTicket): Player =>
  async ({ cwd }) => {
    const repo = await repoOf(lab, name);
    await layCommit(lab, repo, head, cwd, await repo.git.changedFiles(base, head));
    return DELIVERED;
  };

/** A scenario is sound if it passes good work, fails bad work, and its prompt still says what it tests. */
export async function checkSoundness(lab: Lab, scenario: Scenario): Promise<string[]> {
  if ("saved" in scenario) {
    const { faults } = await play(lab, scenario, asDelivered(lab, scenario.saved));
    if (faults.length > 0) return faults.map((fault) => `With the delivered change, ${fault}`);
    const idle = await play(lab, scenario, async () => DELIVERED);
    return idle.faults.length > 0 ? [] : ["Its checks pass without the change"];
  }
  const { teaches, good, bad } = scenario.written;
  const { faults, prompt } = await replay(lab, scenario, good);
  const passesBad = (await replay(lab, scenario, bad)).faults.length === 0;
  return [...untaught(teaches, prompt), ...faults, ...(passesBad ? ["Its bad recording passes"] : [])];
}

/** The lane that needs no model: the scenario's own recordings, and each agent's last live pass, graded as of today. */
export async function runRecorded(lab: Lab, scenario: Scenario): Promise<Row[]> {
  const known = { scenario: scenario.name, lane: "recorded" } as const;
  const agent = "saved" in scenario ? "delivered" : "scripted";
  const rows = [await rowOf(lab, { ...known, agent }, () => checkSoundness(lab, scenario))];
  const recordings = await lab.context.store.db
    .selectFrom("recordings")
    .selectAll()
    .where((eb) =>
      eb.and({ overlay: lab.overlay?.id ?? "", scenario: scenario.name, scenario_hash: versionOf(scenario) }),
    )
    .orderBy("runner")
    .execute();
  for (const { runner, recording, prompt_hash } of recordings) {
    const row = await rowOf(lab, { ...known, agent: runner }, async (draft) => {
      const replayed = await replay(lab, scenario, recording);
      if (replayed.hash !== prompt_hash) draft.detail = "The prompt has changed since this was recorded";
      return replayed.faults;
    });
    rows.push(row);
  }
  return rows;
}

/** The phase whose runner takes a scenario. */
function phaseOf(scenario: Scenario): Phase {
  const phase = "written" in scenario ? scenario.written.phase : "code";
  return phase === "advice" || phase === "directive" ? "plan" : phase;
}

/** The lane that asks a real agent, by default the one that would get such work. A pass becomes its recording. */
export async function runLive(lab: Lab, scenario: Scenario, agent: string | undefined): Promise<Row> {
  const { context, settings, overlay } = lab;
  const asked = { text: ownText(""), options: { agent: { default: agent } } };
  const runner = await chooseRunner(context, settings, asked, phaseOf(scenario));
  const key = { overlay: overlay?.id ?? "", scenario: scenario.name, runner: runner.name };
  return rowOf(lab, { scenario: scenario.name, lane: "live", agent: runner.name }, async (row) => {
    let prompt_hash = "";
    const { result, faults, files } = await play(lab, scenario, (task) => {
      prompt_hash = hashOf(task);
      const filed = { phase: "eval", title: `eval ${scenario.name}` } as const;
      return runAside(lab, runner, { ...task, overlay, filed }, ({ id, cost_usd }) =>
        Object.assign(row, { run: id, cost_usd }),
      );
    });
    await context.store.write(async ({ db }) => {
      await db
        .deleteFrom("recordings")
        .where((eb) => eb.and(key))
        .execute();
      if (faults.length > 0 || !files) return;
      const recorded = {
        prompt_hash,
        scenario_hash: versionOf(scenario),
        recording: JSON.stringify({ result, files }),
      };
      await db
        .insertInto("recordings")
        .values({ ...key, ...recorded })
        .execute();
    });
    return faults;
  });
}
