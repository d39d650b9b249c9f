import { join } from "node:path";
import type { Context } from "../../runtime/context.js";
import { databaseUrl } from "../../store/location.js";
import { replaceFile } from "../files.js";

/** The variable that leads a t3 to this store from an environment, or a service's file, that must not hold the URL. */
export function storeByFile({ env, home }: Context, dryRun = false): Record<string, string> {
  const [url, file] = [databaseUrl(env), join(home, "database.url")];
  if (url && !dryRun) replaceFile(file, `${url}\n`);
  return url ? { T3_DATABASE_URL_FILE: file } : {};
}
