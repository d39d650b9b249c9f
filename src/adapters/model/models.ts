import { defaultModel, findProvider, modelFacts, type ModelOverrides, priceOf } from "../../core/models.js";
import type { Model } from "../../core/ports/model.js";
import type { Environment } from "../../core/ports/processes.js";
import { badUsage, failed } from "../../core/problems.js";
import { withJsonDecisions } from "./decisions.js";
import { createHostedModel } from "./hosted.js";
import type { Endpoint } from "./wires.js";

export interface ModelChoice {
  provider: string;
  /** The provider's default if absent. For `replay`, the path of a JSON Lines file. */
  model?: string | undefined;
  /** The user's own environment, which holds the keys. */
  env: Environment;
  overrides?: ModelOverrides | undefined;
}

function findEndpoint({ provider: name, model, env, overrides }: ModelChoice): Endpoint {
  const { wire, url: usual, url_variable, key_variable, key_optional } = findProvider(name, overrides);
  const url = (url_variable && env[url_variable]?.trim()) || usual || "";
  if (!/^https?:\/\/[^@/]+(\/|$)/.test(url) || !URL.canParse(url)) {
    const next = `Set ${url_variable ?? "its url"} to one such as http://127.0.0.1:8000/v1, with no password in it.`;
    throw badUsage("bad_model_url", "The provider has no usable address.", next);
  }
  const key = (key_variable && env[key_variable]?.trim()) || undefined;
  if (key_variable && !key && !key_optional)
    throw failed("missing_api_key", `${name} needs a key, and ${key_variable} is not set.`, `Set ${key_variable}.`);
  if (key && /[^!-~]/.test(key))
    throw failed("bad_api_key", `${key_variable} holds characters that no key has.`, "Copy the key again.");

  const base = url.replace(/\/+$/, "");
  return {
    provider: name,
    wire,
    // Claude Code reads the same variable, and expects it without the version.
    url: wire === "anthropic" && !base.endsWith("/v1") ? `${base}/v1` : base,
    key,
    payer: key ? `your ${key_variable} key` : `whatever account ${new URL(url).host} uses`,
    model: model ?? defaultModel(name, overrides),
  };
}

/** Throws a `Failure` when the provider is not set up. Sends nothing, and loads its library on the first request. */
export async function openModel(choice: ModelChoice): Promise<Model> {
  if (choice.provider === "replay") return (await import("./replay.js")).openReplayFile(choice.model);
  const endpoint = findEndpoint(choice);
  const name = `${endpoint.provider}/${endpoint.model}`;
  const { context, tools } = modelFacts(name, choice.overrides);
  const hosted = createHostedModel(endpoint, context, (tokens) => priceOf(name, tokens, choice.overrides));
  return withJsonDecisions(hosted, !tools);
}
