import { listProviders } from "./providers.js";
import type { ModelFacts, ModelOverrides } from "./schema.js";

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
