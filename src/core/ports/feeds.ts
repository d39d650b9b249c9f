export interface FeedItem {
  title: string;
  link: string;
  /** As the feed gives it, which is usually HTML. */
  description: string;
  publishedAt: number | undefined;
}

/** Fetches an RSS or Atom feed, and nothing that it links or redirects to. Throws a `Failure` if it cannot. */
export type FeedReader = (url: string, signal: AbortSignal) => Promise<FeedItem[]>;
