import type { Context } from "../../runtime/context.js";
import { expandPath } from "../files.js";
import { discoverOverlays } from "./overlay-packages.js";

/** A registered overlay wins over an installed package of the same name. */
export async function listRegistrations(context: Context): Promise<{ name: string; file: string }[]> {
  const registered = await context.store.db.selectFrom("overlays").selectAll().orderBy("name").execute();
  return [
    ...registered.map(({ name, file }) => ({ name, file: expandPath(file, "/", context.userHome) })),
    ...discoverOverlays(context).filter(({ name }) => !registered.some((row) => row.name === name)),
  ];
}
