import { once } from "../../core/async.js";
import { findTerm, type Rule, type TermStyle } from "../../core/leaks/rules.js";
import type { Overlay } from "../../core/overlay.js";
import { asFailure, refused } from "../../core/problems.js";
import { knownForge, parseRemote } from "../../core/remotes.js";
import type { Context } from "../../runtime/context.js";
import type { Settings } from "../../runtime/settings.js";
import { loadNamedOverlay } from "../projects/overlays.js";
import { openProject, type Repo } from "../projects/project.js";
import { listRegistrations } from "../projects/registrations.js";
import { trustedIdentities } from "../pulls/trust.js";

/** A rule whose matches count only if something slow, such as asking a forge, says so. */
export interface Gate extends Rule {
  applies?(): Promise<boolean>;
}

/** Whatever cannot be asked is unknown. */
export const visibilityOf = async (repo: Repo) =>
  repo.hosting.kind === "local"
    ? "private"
    : repo
        .hostedForge()
        .then((forge) => forge?.visibility())
        .catch(() => "unknown");

interface Mark {
  term: string;
  style: TermStyle;
}

/** What gives an overlay away. A repository that is not cloned here has only what the overlay says of it. */
async function marksOf(context: Context, overlay: Overlay): Promise<Mark[]> {
  const git = await context.adapters.git();
  const names = [overlay.name];
  const addresses = overlay.identity ? [overlay.identity.email] : [];
  for (const { path, forge, remote = "origin" } of overlay.repos) {
    const remotes = (await git.findRoot(path)) ? (await git.repository(path).config()).remotes : undefined;
    const address = parseRemote(remotes?.get(remote) ?? [...(remotes?.values() ?? [])][0] ?? "");
    const { url, repo } = { ...(address?.kind === "path" ? undefined : address), ...forge };
    const host = url && new URL(url).hostname;
    if (host && /\.[a-z]+$/.test(host) && !knownForge(host, {})) addresses.push(host);
    if (repo?.includes("/")) addresses.push(repo);
    names.push(...(repo?.split("/") ?? []));
  }
  return [
    ...names.map((term): Mark => ({ term: term.toLowerCase(), style: "brand" })),
    ...addresses.map((term): Mark => ({ term: term.toLowerCase(), style: "address" })),
  ];
}

/** Whether it is a host, or has a part that is no everyday word. `shop` and `billing-api` give nothing away. */
async function isDistinctive({ term, style }: Mark): Promise<boolean> {
  if (style === "address" && /\.[a-z]+$/.test(term) && !term.includes("/")) return true;
  const { commonWords } = await import("./common-words.js");
  return term.split(/[^a-z]+/).some((part) => part.length > 3 && !commonWords.has(part));
}

async function otherOverlays(context: Context, own: Overlay | undefined): Promise<Overlay[]> {
  const names = (await listRegistrations(context)).map(({ name }) => name).filter((name) => name !== own?.id);
  const load = (name: string) =>
    loadNamedOverlay(context, name).catch((error: unknown) => {
      const why = `The overlay ${name} cannot be read, so t3 cannot tell whether anything of its would leak.`;
      throw refused(
        "overlay_unreadable",
        `${why} ${asFailure(error).message}`,
        `Mend it, or t3 overlay remove ${name}`,
      );
    });
  return Promise.all(names.map(load));
}

/** Gates for all that belongs to the user's other overlays, and not also to this one. */
export async function foreignGates(context: Context, own: Overlay | undefined, settings: Settings): Promise<Gate[]> {
  const others = await otherOverlays(context, own);
  if (others.length === 0) return [];
  const ours = [
    ...(own ? [...(await marksOf(context, own)).map(({ term }) => term), ...own.private_terms] : []),
    ...(await trustedIdentities(context.store, settings)).map(({ login }) => login),
    ...settings.allowed_terms,
  ].map((term) => term.toLowerCase());

  const gates = others.map(async (overlay) => {
    const gate = ({ term, style }: Mark): Gate => ({
      code: "overlay_leak",
      what: `"${term}", which belongs to the overlay ${overlay.name}`,
      find: findTerm(term, style),
    });
    // The name of an open-source project is no secret.
    const isConfidential = once(async () => {
      const project = await openProject(context, overlay).catch(() => undefined);
      return !project || (await Promise.all(project.repos.map(visibilityOf))).some((seen) => seen !== "public");
    });
    const isForeign = ({ term }: Mark) => !ours.includes(term.toLowerCase());
    const listed = overlay.private_terms.map((term): Mark => ({ term, style: "brand" }));
    const derived = new Map((await marksOf(context, overlay)).map((mark) => [mark.term, mark]));
    return [
      ...listed.filter(isForeign).map(gate),
      ...[...derived.values()].filter(isForeign).map((mark) => ({
        ...gate(mark),
        applies: async () => (await isDistinctive(mark)) && isConfidential(),
      })),
    ];
  });
  return (await Promise.all(gates)).flat();
}
