import * as z from "zod";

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

/** Corrects or extends the tables of providers and prices. A new provider speaks OpenAI's chat completions unless it says otherwise. */
export const modelOverridesSchema = z.lazy(() => schemas().overrides);

type Schemas = ReturnType<typeof schemas>;

export type ModelSize = ModelFacts["size"];

export type Provider = z.output<Schemas["provider"]>;

export type ModelFacts = z.output<Schemas["model"]>;

export type ModelOverrides = z.output<typeof modelOverridesSchema>;
