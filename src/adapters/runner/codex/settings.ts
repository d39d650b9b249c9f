function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(",")}]`;
  if (!(value instanceof Object)) return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${entries.map(([key, each]) => `${toml(key)}=${toml(each)}`).join(",")}}`;
}

/** Settings as Codex takes them on its command line. */
export const settingArguments = (settings: Record<string, unknown>): string[] =>
  Object.entries(settings).map(([key, value]) => `--config=${key}=${toml(value)}`);
