import { defaultModel, findProvider } from "./providers.js";
import type { ModelOverrides } from "./schema.js";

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
