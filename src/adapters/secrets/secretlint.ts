import { extname } from "node:path";
import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretScanner } from "../../core/ports/secrets.js";

// Secretlint times every rule on every text, keeps the marks for ever, and searches them all at each new one.
secretLintProfiler.mark = () => {};

// A comment that turns the scan off could be written by the very agent whose work is being scanned.
const config = {
  rules: rules.filter(({ meta }) => !meta.id.includes("filter-comments")).map((rule) => ({ id: rule.meta.id, rule })),
};

export const scanForSecrets: SecretScanner = async (content, filePath) => {
  const source = { content, filePath, ext: extname(filePath), contentType: "text" } as const;
  const { messages } = await lintSource({ source, options: { config, maskSecrets: true, noPhysicFilePath: true } });
  const found = messages.map(({ ruleId, range }) => ({
    kind: ruleId.replace(/^.*secretlint-rule-/, ""),
    offset: range[0],
  }));
  return found.filter((secret) => found.find(({ kind }) => kind === secret.kind) === secret);
};
