import { basename, isAbsolute } from "node:path";
import { type Overlay, overlaySchema } from "../../core/overlay.js";
import { asFailure, badUsage } from "../../core/problems.js";
import { suggest } from "../../core/suggest.js";
import { slug } from "../../core/text.js";
import type { Context } from "../../runtime/context.js";
import { readOverlayFile } from "./overlay-file.js";
import { listRegistrations } from "./registrations.js";

/** A registration's name stays the overlay's id even if the file is edited to give another. */
const load = async (context: Context, { name, file }: { name: string; file: string }): Promise<Overlay> => ({
  ...(await readOverlayFile(context, file)),
  id: name,
});

export async function findRegistration(context: Context, name: string) {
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

/** The same context, as if its caller had named an overlay, or had been standing in an unregistered repository. */
export function within(context: Context, id: string | null | undefined): Context {
  if (!id) return context;
  return isAbsolute(id)
    ? { ...context, cwd: id, overlay: undefined }
    : { ...context, overlay: { name: id, by: "flag" } };
}
