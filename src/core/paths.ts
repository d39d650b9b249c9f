/** Whether a path is a folder or lies under it. Neither is looked up, so follow any links first. */
export const isWithin = (path: string, folder: string): boolean =>
  folder === "/" || `${path}/`.startsWith(`${folder}/`);
