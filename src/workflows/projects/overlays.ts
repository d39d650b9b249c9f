import { basename, isAbsolute } from "node:path";
import { finishedStates, ticketName } from "../../core/machines/ticket.js";
import { type Overlay, overlaySchema } from "../../core/overlay.js";
import { asFailure, badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { clip, shellWord, slug } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { noteHome } from "../../store/machines.js";
import { moveScope } from "../../store/memories.js";
import type { Reader } from "../../store/store.js";
import { expandPath } from "../files.js";
import { readOverlayFile } from "./overlay-file.js";
import { listRegistrations } from "./registrations.js";

export { listRegistrations };

/** A registration's name stays the overlay's id even if the file is edited to give another. */
const load = async (context: Context, { name, file }: { name: string; file: string }): Promise<Overlay> => ({
  ...(await readOverlayFile(context, file)),
  id: name,
});

async function findRegistration(context: Context, name: string) {
  const registrations = await listRegistrations(context);
  const registration = registrations.find((row) => row.name === name);
  if (registration) return registration;
  const names = registrations.map((row) => row.name);
  throw badUsage(
    "unknown_overlay",
    `There is no overlay ${name}.`,
    suggest(name, names, "t3 overlay list shows them."),
  );
}

export const loadNamedOverlay = async (context: Context, name: string): Promise<Overlay> =>
  load(context, await findRegistration(context, name));

/**
 * The registered overlays that `matches` accepts. A broken one may be the very one that was meant, so it is an
 * error unless another matches.
 */
export async function findOverlays(context: Context, matches: (overlay: Overlay) => boolean | Promise<boolean>) {
  const found: Overlay[] = [];
  const failures = [];
  for (const registration of await listRegistrations(context)) {
    try {
      const overlay = await load(context, registration);
      if (await matches(overlay)) found.push(overlay);
    } catch (error) {
      failures.push(asFailure(error));
    }
  }
  if (found.length === 0 && failures[0]) throw failures[0];
  return found;
}

export function onlyOverlay(found: Overlay[], subject: string): Overlay | undefined {
  if (found.length < 2) return found[0];
  const names = found.map(({ id }) => id).join(", ");
  throw badUsage(
    "ambiguous_overlay",
    `${subject} belongs to several overlays: ${names}.`,
    "Choose one with --overlay NAME, or forget one with t3 overlay remove NAME.",
  );
}

/** With nothing registered for it, a repository is an overlay of its own. */
export function implicitOverlay(root: string): Overlay {
  const name = slug(basename(root)) || "repo";
  return { ...overlaySchema.parse({ name, repos: [{ name, path: root }] }), id: root, dir: root };
}

export const overlayById = async (context: Context, id: string): Promise<Overlay> =>
  isAbsolute(id) ? implicitOverlay(id) : loadNamedOverlay(context, id);

export interface Place {
  overlay: Overlay;
  /** The main checkout of the repository that the caller is in, if any. */
  root: string | undefined;
}

/** The overlay that the caller named, or else the one that has the repository at `root`. */
export async function overlayAt(context: Context, root: string | undefined): Promise<Overlay | undefined> {
  if (context.overlay) return loadNamedOverlay(context, context.overlay.name);
  if (!root) return undefined;
  const found = await findOverlays(context, ({ repos }) => repos.some(({ path }) => path === root));
  return onlyOverlay(found, root) ?? implicitOverlay(root);
}

export async function currentPlace(context: Context): Promise<Place | undefined> {
  const root = await (await context.adapters.git()).findRoot(context.cwd);
  const overlay = await overlayAt(context, root);
  return overlay && { overlay, root };
}

export async function requirePlace(context: Context): Promise<Place> {
  const place = await currentPlace(context);
  if (place) return place;
  throw badUsage(
    "no_repository",
    `${context.cwd} is not in a git repository.`,
    "Run this inside the repository, or add --overlay NAME.",
  );
}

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

/** The same context, as if its caller had named an overlay, or had been standing in an unregistered repository. */
export function within(context: Context, id: string | null | undefined): Context {
  if (!id) return context;
  return isAbsolute(id)
    ? { ...context, cwd: id, overlay: undefined }
    : { ...context, overlay: { name: id, by: "flag" } };
}
