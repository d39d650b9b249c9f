import { withSubagents } from "../../core/journal.js";
import { modelFacts } from "../../core/models/prices.js";
import { defaultModel, listProviders } from "../../core/models/providers.js";
import { routeTask } from "../../core/models/routing.js";
import type { Model } from "../../core/ports/model.js";
import { badUsage, Failure, type Waiting } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { storedJournals } from "../../store/journals.js";
import { endRun, readRun, recordRunProgress } from "../../store/runs.js";
import { awaitLimit } from "../deliver/allowance.js";
import { expandPath } from "../files.js";
import type { Where } from "./config-file.js";
import { beginRun, holdUntilReset } from "./ledger.js";
import { findWorkplace, type Workplace } from "./workplace.js";

export interface Surroundings extends Workplace {
  settings: Settings;
}

export interface ModelRequested extends Where {
  provider?: string | undefined;
  model?: string | undefined;
}

export async function survey(context: Context, where: Where): Promise<Surroundings> {
  const workplace = await findWorkplace(context, where);
  return { ...workplace, settings: await readSettings(context, workplace.scope.overlay) };
}

const isRunNumber = (model: string | undefined) => /^\d{1,9}$/.test(model ?? "");

/** Whether the tables have a model under other providers only. One that lists no models may serve anybody's. */
function isAnothers(model: string, provider: string, { models: overrides }: Settings): boolean {
  const providers = listProviders(overrides);
  const offeredBy = (name: string) => Object.values(providers.get(name)?.models ?? {});
  // The table of prices names each maker's models after it.
  const lists = (name: string) =>
    offeredBy(name).includes(model) || (model.startsWith(`${name}-`) && modelFacts(model).priced);
  return offeredBy(provider).length > 0 && !lists(provider) && [...providers.keys()].some(lists);
}

/** A named model wins, then the one for the task that is `routed`, then the config file's, then the provider's own. */
export function chooseModel(
  context: Context,
  { config, settings }: Surroundings,
  asked: ModelRequested,
  routed?: string,
) {
  const provider = asked.provider ?? config.provider;
  if (!provider)
    throw badUsage("bad_usage", "No provider was named.", "Add --provider, with one of t3 model providers.");
  const applies = config.provider ? config.provider === provider : !isAnothers(config.model ?? "", provider, settings);
  const configured = applies ? config.model : undefined;
  if (provider === "replay") {
    const recording = asked.model ?? configured;
    const model =
      recording && !isRunNumber(recording) ? expandPath(recording, context.cwd, context.userHome) : recording;
    return { provider, model, category: null };
  }
  if (routed !== undefined) return routeTask(routed, provider, settings.models, asked.model);
  return { provider, model: asked.model ?? configured ?? defaultModel(provider, settings.models), category: null };
}

async function recordingOf({ store }: Context, id: number) {
  const journals = storedJournals(store, id);
  const journal = await journals.open((await readRun(store, id)).conversation ?? "");
  if (journal) return withSubagents(journal, journals);
  throw badUsage("bad_replay", `Run ${id} has no recording: it was pruned, or was another agent's.`, "t3 agent runs");
}

/** Throws if the provider is not set up. */
export async function openModel(
  context: Context,
  { models }: Settings,
  { provider, model }: { provider: string; model?: string | undefined },
): Promise<Model> {
  const recording = provider === "replay" && isRunNumber(model) ? await recordingOf(context, Number(model)) : undefined;
  return context.adapters.model({ provider, model, recording, overrides: models });
}

export async function describeProviders(context: Context, where: Where) {
  const around = await survey(context, where);
  return [...listProviders(around.settings.models)].map(
    ([name, { key_variable, url_variable, url, key_optional, models }]) => ({
      name,
      configured: Boolean(
        (url ?? context.env[url_variable ?? ""]) && (key_optional || !key_variable || context.env[key_variable]),
      ),
      model: models.medium ? (chooseModel(context, around, { provider: name }).model ?? null) : null,
      key_variable: key_variable ?? null,
      url_variable: url_variable ?? null,
    }),
  );
}

/** Says whether a run could start, without sending anything. */
export async function examineModel(context: Context, asked: ModelRequested): Promise<string> {
  const around = await survey(context, asked);
  const { name, payer } = await openModel(context, around.settings, chooseModel(context, around, asked));
  const { priced, input, output } = modelFacts(name, around.settings.models);
  return `${name}, paid by ${payer.name}${priced ? "" : `; its price is unknown, and counts as $${input} in and $${output} out`}`;
}

/** Sends one prompt. It is a run like any other, on the ledger and under the day's cap. */
export async function smoke(context: Context, asked: ModelRequested, prompt: string) {
  const { store, signal } = context;
  const around = await survey(context, asked);
  const model = await openModel(context, around.settings, chooseModel(context, around, asked));
  const row = { ...around.scope, ticket_id: null, phase: "smoke", runner: `builtin:${model.name}` } as const;
  const begun = await store.write((tx) => beginRun(context, tx, around.settings, model.payer, row));
  const unanswered = (waiting: Waiting) => ({ model: model.name, reply: null, cost_usd: 0, waiting });
  if ("limit" in begun) return unanswered(awaitLimit(begun.limit).waiting);

  const position = { conversation: `smoke-${begun.run}`, task: prompt, turn: 0 };
  const outcome = await model
    .reply({ system: "", messages: [{ role: "user", text: prompt }], tools: [], position, signal })
    .catch(async (error: unknown) => {
      await store.write((tx) => endRun(tx, begun.run, { outcome: "interrupted" }));
      throw error;
    });
  await store.write(async (tx) => {
    await recordRunProgress(tx, begun.run, { usage: outcome.usage, lines: [] });
    if (outcome.kind === "limited") await holdUntilReset(tx, model.payer, outcome.resetsAt);
    await endRun(tx, begun.run, {
      outcome: outcome.kind === "reply" ? "finished" : outcome.kind === "limited" ? "limited" : "failed",
      ...(outcome.kind === "failed" && { summary: outcome.problem.message, error_code: outcome.problem.code }),
      ...(outcome.kind === "too_long" && { error_code: "context_too_long" }),
    });
  });
  if (outcome.kind === "failed") throw new Failure("failed", [outcome.problem]);
  if (outcome.kind === "too_long")
    throw badUsage("context_too_long", "The prompt is too long for the model.", "Shorten it.");
  if (outcome.kind === "limited") return unanswered(awaitLimit({ ...outcome, next: "Wait for it to reset" }).waiting);
  return { model: model.name, reply: outcome.reply.text, cost_usd: outcome.usage.costUsd, waiting: null };
}
