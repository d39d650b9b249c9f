import * as z from "zod";
import { badUsage } from "./problems.js";
import { suggest } from "./suggest.js";

/** Made on use, because most commands that read the tables never check an override. */
function schemas() {
  const size = z.enum(["large", "medium", "small"]);
  const perMillion = z.number().nonnegative();

  const provider = z.strictObject({
    wire: z.enum(["anthropic", "openai", "google", "compatible"]),
    url: z.url({ protocol: /^https?$/ }).optional(),
    url_variable: z.string().optional(),
    key_variable: z.string().optional(),
    key_optional: z.boolean().optional(),
    /** Runs on the user's own hardware, so its models are known to cost nothing. */
    local: z.boolean().optional(),
    /** The medium one is the default. */
    models: z.partialRecord(size, z.string()),
  });

  const model = z.strictObject({
    size,
    context: z.int().min(4000),
    /** False for a model without native tool calls, which is asked for JSON decisions instead. */
    tools: z.boolean(),
    /** Dollars per million tokens. */
    input: perMillion,
    output: perMillion,
    cache_read: perMillion.optional(),
    /** Every price is multiplied by `factor` once a request has more than `tokens`. */
    long: z.strictObject({ tokens: z.int(), factor: z.number().positive() }).optional(),
  });

  const overrides = z.strictObject({
    providers: z.record(z.string(), provider.partial()).optional(),
    models: z.record(z.string(), model.partial()).optional(),
  });

  return { provider, model, overrides };
}

/** Corrects or extends the tables below. A new provider speaks OpenAI's chat completions unless it says otherwise. */
export const modelOverridesSchema = z.lazy(() => schemas().overrides);

type Schemas = ReturnType<typeof schemas>;

export type ModelSize = ModelFacts["size"];
export type Provider = z.output<Schemas["provider"]>;
export type ModelFacts = z.output<Schemas["model"]>;
export type ModelOverrides = z.output<typeof modelOverridesSchema>;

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

const MILLION = 1_000_000;

/** List prices in January 2027. */
const models: Record<string, Omit<ModelFacts, "tools">> = {
  "claude-fable-5-1": { size: "large", context: MILLION, input: 10, output: 50, cache_read: 0.25 },
  "claude-opus-5-5": { size: "large", context: MILLION, input: 4, output: 20, cache_read: 0.2 },
  "claude-opus-5": { size: "large", context: MILLION, input: 5, output: 25, cache_read: 0.5 },
  "claude-sonnet-5-5": { size: "medium", context: MILLION, input: 2, output: 10, cache_read: 0.1 },
  "claude-sonnet-5": { size: "medium", context: MILLION, input: 2, output: 10, cache_read: 0.2 },
  "claude-sonnet-4-6": { size: "medium", context: MILLION, input: 3, output: 15, cache_read: 0.3 },
  "claude-sonnet-4-5": { size: "medium", context: 200_000, input: 3, output: 15, cache_read: 0.3 },
  "claude-haiku-5-5": {
    size: "small",
    context: MILLION,
    input: 0.1,
    output: 0.5,
    cache_read: 0.01,
    long: { tokens: 100_000, factor: 5 },
  },
  "claude-haiku-4-5": { size: "small", context: 200_000, input: 1, output: 5, cache_read: 0.1 },
  "gpt-6-astra": { size: "large", context: MILLION, input: 10, output: 50, cache_read: 1 },
  // Codex's default. Its price is taken to be that of the one before.
  "gpt-6.3-astra": { size: "large", context: MILLION, input: 10, output: 50, cache_read: 1 },
  "gpt-6.1-sol": { size: "medium", context: MILLION, input: 2, output: 10, cache_read: 0.1 },
  "gpt-6-luna": { size: "small", context: MILLION, input: 0.1, output: 0.5, cache_read: 0.01 },
  "gpt-4o-mini": { size: "small", context: 128_000, input: 0.15, output: 0.6, cache_read: 0.075 },
  "gemini-4-argon": { size: "large", context: MILLION, input: 4, output: 20, cache_read: 0.2 },
  "gemini-3.8-flash": { size: "medium", context: MILLION, input: 1.5, output: 7.5, cache_read: 0.15 },
  "gemini-3.5-flash-lite": { size: "small", context: MILLION, input: 0.3, output: 2.5, cache_read: 0.03 },
  "glm-5.3": { size: "medium", context: MILLION, input: 1.4, output: 4.4, cache_read: 0.26 },
  "deepseek-v4-flash": { size: "small", context: MILLION, input: 0.22, output: 0.66 },
};

/** A model that is not listed counts as a dear one, so that a spending cap errs on the safe side. */
const unlisted: ModelFacts = { size: "medium", context: 128_000, tools: true, input: 10, output: 50 };
const unlistedLocal: ModelFacts = { ...unlisted, context: 32_000, input: 0, output: 0 };
const CACHE_WRITE_FACTOR = 1.25;

export function listProviders(overrides: ModelOverrides = {}): Map<string, Provider> {
  const all = new Map(Object.entries(providers));
  for (const [name, changes] of Object.entries(overrides.providers ?? {})) {
    const known = all.get(name);
    all.set(name, { wire: "compatible", ...known, ...changes, models: { ...known?.models, ...changes.models } });
  }
  return all;
}

/** `name` may also be the address of an OpenAI-compatible server, which is sent no key. */
export function findProvider(name: string, overrides?: ModelOverrides): Provider {
  if (/^https?:\/\//.test(name)) return { wire: "compatible", url: name, models: {} };
  const all = listProviders(overrides);
  const found = all.get(name);
  if (found) return found;
  const names = [...all.keys(), "replay"];
  throw badUsage("unknown_provider", `${name} is not a provider.`, suggest(name, names, `Use ${names.join(", ")}.`));
}

export function defaultModel(name: string, overrides?: ModelOverrides, wanted: ModelSize = "medium"): string {
  const { models: offered } = findProvider(name, overrides);
  const chosen = offered[wanted] ?? offered.medium;
  if (chosen) return chosen;
  throw badUsage("model_needed", `${name} has no default model.`, "Name one with --model.");
}

/** Gateways put a vendor before a model's name and dots in its version, and vendors put a date after it. */
const familyOf = (name: string) => name.replace(/^.*\/|-(\d{8}|\d{4}-\d\d-\d\d|latest)$/g, "").replaceAll(".", "-");

const rowFor = <Row>(table: Record<string, Row>, name: string): Row | undefined =>
  Object.entries(table).find(([key]) => key === name)?.[1] ??
  Object.entries(table).find(([key]) => !key.includes("/") && familyOf(key) === familyOf(name))?.[1];

/** `name` is `MODEL` or `PROVIDER/MODEL`. `priced` is false when the prices are the stand-in for an unknown model. */
export function modelFacts(name: string, overrides: ModelOverrides = {}): ModelFacts & { priced: boolean } {
  const local = listProviders(overrides).get(name.split("/")[0] ?? "")?.local ?? false;
  const known = { ...(local ? unlistedLocal : rowFor(models, name)), ...rowFor(overrides.models ?? {}, name) };
  return { ...unlisted, ...known, priced: known.input !== undefined && known.output !== undefined };
}

/** No token is counted twice: `input` leaves out those that were read from the cache or written to it. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** In dollars. */
export function priceOf(name: string, tokens: Tokens, overrides?: ModelOverrides): number {
  const { input, output, cacheRead = 0, cacheWrite = 0 } = tokens;
  const price = modelFacts(name, overrides);
  const factor = price.long && input + cacheRead + cacheWrite > price.long.tokens ? price.long.factor : 1;
  const fresh = (input + cacheWrite * CACHE_WRITE_FACTOR) * price.input;
  return (factor * (fresh + cacheRead * (price.cache_read ?? price.input) + output * price.output)) / MILLION;
}

/** The first that matches wins. */
const routes = [
  { category: "review", size: "large", words: /\b(review|audit|critique|regressions?|security|vulnerab\w+)\b/i },
  { category: "test", size: "medium", words: /\b(tests?|testing|pytest|vitest|jest|coverage)\b/i },
  { category: "code", size: "medium", words: /\b(implement|fix|refactor|rename|debug|patch|migrate|build)\b/i },
  { category: "docs", size: "small", words: /\b(docs?|document\w*|readme|changelog|markdown)\b|\.md\b/i },
  { category: "code", size: "medium", words: /\b(add|write|create|change|update|remove|delete|replace)\b/i },
  { category: "search", size: "small", words: /\b(search|find|grep|locate|list|where)\b/i },
] as const;

/** Chooses one of a provider's models for a task, without calling any. A model that the user `named` wins. */
export function routeTask(task: string, name: string, overrides?: ModelOverrides, named?: string) {
  findProvider(name, overrides);
  const route = routes.find(({ words }) => words.test(task)) ?? ({ category: "general", size: "medium" } as const);
  return { category: route.category, provider: name, model: named ?? defaultModel(name, overrides, route.size) };
}
