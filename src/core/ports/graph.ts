export type Properties = Record<string, string | number | string[] | null>;

export interface GraphAnswer {
  columns: string[];
  /** Plain JSON values, by column. */
  rows: Record<string, unknown>[];
  /** How many nodes, edges, labels and properties the query wrote. */
  changes: number;
}

export interface Graph {
  /** The engine's name and version. */
  engine: string;
  /** Gives the nodes' ids, in order. A property that is null is left out. */
  addNodes(label: string, nodes: Properties[]): Promise<number[]>;
  addEdges(type: string, edges: [from: number, to: number][]): Promise<void>;
  /** Runs one Cypher statement. */
  query(cypher: string): Promise<GraphAnswer>;
}
