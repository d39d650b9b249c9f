import { readFileSync } from "node:fs";
import { join } from "node:path";

export function readVersion(packageRoot: string): string {
  const manifest: { version: string } = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));
  return manifest.version;
}
