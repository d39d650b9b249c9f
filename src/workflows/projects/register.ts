import { finishedStates, ticketName } from "../../core/machines/ticket.js";
import type { Overlay } from "../../core/overlay.js";
import { badUsage } from "../../core/problems.js";
import { clip, shellWord } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { noteHome } from "../../store/machines.js";
import { moveScope } from "../../store/memories.js";
import type { Reader } from "../../store/store.js";
import { expandPath } from "../files.js";
import { findOverlays, findRegistration } from "./overlays.js";

/** Throws if another file has the name. True if this one has it already. */
export async function requireFreeName({ db }: Reader, userHome: string, name: string, file: string): Promise<boolean> {
  const earlier = await db.selectFrom("overlays").select("file").where("name", "=", name).executeTakeFirst();
  if (!earlier || expandPath(earlier.file, "/", userHome) === file) return Boolean(earlier);
  throw badUsage(
    "overlay_exists",
    `${earlier.file} is already registered as ${name}.`,
    `Rename one, or run t3 overlay remove ${name}`,
  );
}

/** Tickets, settings, runs and memories that a repository had before it had an overlay come along, if it keeps its name. */
export async function registerOverlay(context: Context, overlay: Overlay, file: string): Promise<void> {
  const { name } = overlay;
  const { store, userHome } = context;
  // Each machine of a shared store looks under its own home.
  const row = {
    name,
    file: store.isShared && file.startsWith(`${userHome}/`) ? `~${file.slice(userHome.length)}` : file,
  };
  await context.store.write(async (tx) => {
    const isKnown = await requireFreeName(tx, userHome, name, file);
    await tx.db
      .insertInto("overlays")
      .values(row)
      .onConflict((conflict) => conflict.column("name").doUpdateSet(row))
      .execute();
    if (store.isShared) await noteHome(tx, userHome);
    if (isKnown) return;
    for (const repo of overlay.repos) {
      await tx.db
        .updateTable("tickets")
        .set({ overlay: name })
        .where((eb) => eb.and({ overlay: repo.path, repo: repo.name }))
        .execute();
      await moveScope(tx, repo.path, name);
      const taken = tx.db.selectFrom("settings").select("key").where("scope", "=", name);
      await tx.db
        .updateTable("settings")
        .set({ scope: name })
        .where("scope", "=", repo.path)
        .where("key", "not in", taken)
        .execute();
    }
    await tx.log({ kind: "overlay.added", message: `Registered ${file} as ${name}` });
  });
}

/** Says where an overlay shares a repository with another, since the folder then no longer tells which is meant. */
export async function noteSharedRepos(context: Context, { name, repos }: Overlay): Promise<void> {
  const paths = new Set(repos.map(({ path }) => path));
  for (const other of await findOverlays(context, () => true)) {
    const shared = other.repos.filter(({ path }) => paths.has(path)).map((repo) => repo.name);
    if (other.id === name || shared.length === 0) continue;
    context.audience.note(
      `The overlay ${other.id} also has ${shared.join(", ")}. Commands there need --overlay, unless you run t3 overlay remove ${other.id}`,
    );
  }
}

export async function unregisterOverlay(context: Context, name: string): Promise<{ name: string; file: string }> {
  const registration = await findRegistration(context, name);
  await context.store.write(async (tx) => {
    const { numDeletedRows } = await tx.db.deleteFrom("overlays").where("name", "=", name).executeTakeFirstOrThrow();
    if (numDeletedRows === 0n)
      throw badUsage("overlay_is_package", `${name} comes from an installed package.`, "Uninstall it with npm.");
    await tx.log({ kind: "overlay.removed", message: `Forgot the overlay ${name}` });
  });
  const open = await context.store.db
    .selectFrom("tickets")
    .select("id")
    .where("overlay", "=", name)
    .where("state", "not in", finishedStates)
    .orderBy("id")
    .execute();
  if (open.length > 0) {
    const names = clip(open.map(({ id }) => ticketName(id)).join(", "), 200);
    context.audience.note(`Work on ${names} stops until you run t3 overlay add ${shellWord(registration.file)}`);
  }
  return registration;
}
