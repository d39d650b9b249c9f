/** Gives the kinds of secret that a text holds, and never the secrets themselves. `path` tells the file's format. */
export type SecretScanner = (text: string, path: string) => Promise<string[]>;
