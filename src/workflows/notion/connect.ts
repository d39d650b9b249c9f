import type { Overlay } from "../../core/overlay.js";
import type { Notion } from "../../core/ports/notion.js";
import { failed } from "../../core/problems.js";
import type { Context } from "../../runtime/context.js";
import { readSettings, type Settings } from "../../runtime/settings.js";
import { currentPlace, findOverlays, onlyOverlay, overlayById } from "../projects/overlays.js";
import { isToken, readToken } from "../projects/tokens.js";

/** Notion, as one overlay sees it. */
export interface Connection {
  context: Context;
  notion: Notion;
  settings: Settings;
  overlay: Overlay | undefined;
}

/** A source that the overlay names is the only one tried, so that one client never borrows another's token. */
export async function connect(context: Context, overlay: Overlay | undefined): Promise<Connection> {
  const source = overlay?.notion?.token ?? { env: "NOTION_TOKEN" };
  const token = (await readToken(context, source))?.trim();
  if (!token || !isToken(token)) {
    const next =
      "env" in source
        ? `Set ${source.env} to the secret of an integration, which you can make in Notion's settings.`
        : "Check that the overlay's notion.token command prints one.";
    throw token
      ? failed("notion_token_rejected", "The token for Notion has spaces or odd characters.", next)
      : failed("notion_no_token", "There is no token for Notion.", next);
  }
  const settings = await readSettings(context, overlay?.id);
  return { context, settings, overlay, notion: await context.adapters.notion(settings.notion_api_url, token) };
}

/** The current overlay or, outside any repository, the only one that uses Notion. */
export const overlayHere = async (context: Context): Promise<Overlay | undefined> =>
  (await currentPlace(context))?.overlay ??
  onlyOverlay(await findOverlays(context, ({ notion }) => Boolean(notion)), "Notion");

export const connectHere = async (context: Context): Promise<Connection> =>
  connect(context, await overlayHere(context));

/** For a claim or a task, which must get the token that it began with wherever it is taken up. */
export const reconnect = async (context: Context, overlay: string | null | undefined): Promise<Connection> =>
  connect(context, overlay ? await overlayById(context, overlay) : undefined);
