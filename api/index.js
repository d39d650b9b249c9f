export const defineOverlay = (overlay) => overlay;
