import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import type { Provider } from "../../core/models/schema.js";
import type { Payer } from "../../core/ports/runner.js";
import { post } from "./post.js";

export interface Endpoint {
  provider: string;
  wire: Provider["wire"];
  url: string;
  key: string | undefined;
  payer: Payer;
  model: string;
}

/** The AI SDK's providers are called directly. Its `ai` package would add a loop and retries, and t3 has its own. */
export async function connect({ wire, url, key, model }: Endpoint): Promise<LanguageModelV3> {
  // Given no key at all, a provider would look for one in this process's environment.
  const options = { baseURL: url, apiKey: key ?? "", fetch: post };
  switch (wire) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(options).messages(model);
    case "openai":
      return (await import("@ai-sdk/openai")).createOpenAI(options).responses(model);
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(options).chat(model);
    case "compatible": {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      return createOpenAICompatible({ ...options, name: "compatible", includeUsage: true }).chatModel(model);
    }
  }
}

/** What one provider or another needs in order to cache a conversation, and to keep no copy of it. */
export function extrasFor({ provider, model }: Endpoint, conversation: string) {
  const cachesOnRequest = provider === "openrouter" && model.startsWith("anthropic/");
  const providerOptions: SharedV3ProviderOptions = {
    openai: { store: false, promptCacheKey: conversation },
    compatible: cachesOnRequest ? { cache_control: { type: "ephemeral" } } : {},
  };
  return { providerOptions, headers: provider === "opencodezen-go" ? { "x-opencode-session": conversation } : {} };
}
