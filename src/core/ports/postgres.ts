/** A Postgres server, reached with an account that may create databases. */
export interface PostgresServer {
  /** The URL of one of its databases. */
  urlOf(name: string): string;
  /** Makes a database: empty, as a copy of another even while that is in use, or from a dump of any format. */
  create(name: string, source: { template?: string | undefined; dump?: string | undefined }): Promise<void>;
  /** Ends its connections and drops it, if it exists. */
  drop(name: string): Promise<void>;
  exists(name: string): Promise<boolean>;
}
