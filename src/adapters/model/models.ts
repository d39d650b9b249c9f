import { modelFacts, priceOf } from "../../core/models/prices.js";
import { defaultModel, findProvider } from "../../core/models/providers.js";
import type { Model, ModelChoice } from "../../core/ports/model.js";
import type { Environment } from "../../core/ports/processes.js";
import { badUsage, failed } from "../../core/problems.js";
import { metered } from "../../core/usage.js";
import { withJsonDecisions } from "./decisions.js";
import { createHostedModel } from "./hosted.js";
import type { Endpoint } from "./wires.js";

type Choice = ModelChoice & {
  /** The user's own environment, which holds the keys. */
  env: Environment;
};

function findEndpoint({ provider: name, model, env, overrides }: Choice): Endpoint {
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
  const { host } = new URL(url);
  return {
    provider: name,
    wire,
    // Claude Code reads the same variable, and expects it without the version.
    url: wire === "anthropic" && !base.endsWith("/v1") ? `${base}/v1` : base,
    key,
    payer:
      key && key_variable
        ? metered(key_variable, `your ${key_variable} key`)
        : metered(host, `whatever account ${host} uses`),
    model: model ?? defaultModel(name, overrides),
  };
}

/** Throws a `Failure` when the provider is not set up. Sends nothing, and loads its library on the first request. */
export async function openModel(choice: Choice): Promise<Model> {
  if (choice.provider === "replay") {
    const { createReplayModel, openReplayFile } = await import("./replay.js");
    return choice.recording ? createReplayModel(choice.recording) : openReplayFile(choice.model);
  }
  const endpoint = findEndpoint(choice);
  const name = `${endpoint.provider}/${endpoint.model}`;
  const { context, tools } = modelFacts(name, choice.overrides);
  const hosted = createHostedModel(endpoint, context, (tokens) => priceOf(name, tokens, choice.overrides));
  return withJsonDecisions(hosted, !tools);
}
