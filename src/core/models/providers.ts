import { badUsage } from "../problems.js";
import { suggest } from "../suggest.js";
import type { ModelOverrides, ModelSize, Provider } from "./schema.js";

const variables = (prefix: string) => ({ url_variable: `${prefix}_BASE_URL`, key_variable: `${prefix}_API_KEY` });

const providers: Record<string, Provider> = {
  claude: {
    wire: "anthropic",
    url: "https://api.anthropic.com/v1",
    ...variables("ANTHROPIC"),
    models: { large: "claude-opus-5-5", medium: "claude-sonnet-5-5", small: "claude-haiku-5-5" },
  },
  gpt: {
    wire: "openai",
    url: "https://api.openai.com/v1",
    ...variables("OPENAI"),
    models: { large: "gpt-6-astra", medium: "gpt-6.1-sol", small: "gpt-6-luna" },
  },
  gemini: {
    wire: "google",
    url: "https://generativelanguage.googleapis.com/v1beta",
    ...variables("GEMINI"),
    models: { large: "gemini-4-argon", medium: "gemini-3.8-flash", small: "gemini-3.5-flash-lite" },
  },
  openrouter: {
    wire: "compatible",
    url: "https://openrouter.ai/api/v1",
    ...variables("OPENROUTER"),
    models: {
      large: "anthropic/claude-opus-5.5",
      medium: "anthropic/claude-sonnet-5.5",
      small: "anthropic/claude-haiku-5.5",
    },
  },
  "opencodezen-go": {
    wire: "compatible",
    url: "https://opencode.ai/zen/go/v1",
    ...variables("OPENCODEZEN"),
    models: { medium: "glm-5.3", small: "deepseek-v4-flash" },
  },
  ollama: {
    wire: "compatible",
    url: "http://127.0.0.1:11434/v1",
    ...variables("OLLAMA"),
    key_optional: true,
    local: true,
    models: { medium: "qwen3-coder" },
  },
  "openai-compatible": { wire: "compatible", ...variables("OPENAI_COMPATIBLE"), key_optional: true, models: {} },
};

export function listProviders(overrides: ModelOverrides = {}): Map<string, Provider> {
  const all = new Map(Object.entries(providers));
  for (const [name, changes] of Object.entries(overrides.providers ?? {})) {
    const known = all.get(name);
    all.set(name, { wire: "compatible", ...known, ...changes, models: { ...known?.models, ...changes.models } });
  }
  return all;
}

const byVendor = new Map(Object.entries({ openai: "gpt", anthropic: "claude", google: "gemini" }));

/** `name` may also be the address of an OpenAI-compatible server, which is sent no key. */
export function findProvider(name: string, overrides?: ModelOverrides): Provider {
  if (/^https?:\/\//.test(name)) return { wire: "compatible", url: name, models: {} };
  const all = listProviders(overrides);
  const found = all.get(name);
  if (found) return found;
  const names = [...all.keys(), "replay"];
  throw badUsage(
    "unknown_provider",
    `${name} is not a provider.`,
    suggest(byVendor.get(name) ?? name, names, `Use ${names.join(", ")}.`),
  );
}

export function defaultModel(name: string, overrides?: ModelOverrides, wanted: ModelSize = "medium"): string {
  const { models: offered } = findProvider(name, overrides);
  const chosen = offered[wanted] ?? offered.medium;
  if (chosen) return chosen;
  throw badUsage("model_needed", `${name} has no default model.`, "Name one with --model.");
}
