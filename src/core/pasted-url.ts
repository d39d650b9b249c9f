// An overlay's types reach this file, and they must check with no types for Node. So it imports nothing.

/** A link as people paste it: without its scheme, in angle brackets, or with the end of a sentence stuck to it. */
export function pastedUrl(typed: string): URL | undefined {
  const bare = typed.trim().replace(/^[<(]|[>).,;]{1,3}$/g, "");
  const address = /^[a-z]+:\/\//i.test(bare) ? bare.replace(/^notion:/i, "https:") : `https://${bare}`;
  // A relative path has no host, though it would parse as if it had.
  return /^https?:\/\/[^/.]/i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
}
