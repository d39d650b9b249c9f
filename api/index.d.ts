import type { OverlayDefinition } from "../src/core/overlay.js";

export type { HookPullRequest, HookTicket, HookWorktree } from "../src/core/overlay-hooks.js";
export type { OverlayDefinition };

/** Gives an overlay its types. t3 validates it when it loads it. */
export declare function defineOverlay(overlay: OverlayDefinition): OverlayDefinition;
