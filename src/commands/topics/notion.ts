export const notion = {};
