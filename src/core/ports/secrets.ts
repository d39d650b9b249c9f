/** Gives where each kind of secret first occurs in a text, and never the secret. `path` tells the file's format. */
export type SecretScanner = (text: string, path: string) => Promise<{ kind: string; offset: number }[]>;
