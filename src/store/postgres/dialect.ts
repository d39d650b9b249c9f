import {
  type BinaryOperationNode,
  type Dialect,
  type Driver,
  type Kysely,
  OperatorNode,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  PrimitiveValueListNode,
} from "kysely";

/** Accepts `in ()`, as SQLite does. */
class Compiler extends PostgresQueryCompiler {
  protected override visitBinaryOperation(node: BinaryOperationNode) {
    const { operator, rightOperand } = node;
    if (PrimitiveValueListNode.is(rightOperand) && rightOperand.values.length === 0 && OperatorNode.is(operator))
      this.append(String(operator.operator === "not in"));
    else super.visitBinaryOperation(node);
  }
}

/** The driver is loaded with the first query, so a store in SQLite pays nothing for it. */
export function postgresDialect(load: () => Promise<Driver>): Dialect {
  let driver: Driver;
  return {
    createAdapter: () => new PostgresAdapter(),
    createQueryCompiler: () => new Compiler(),
    createIntrospector: (db) => new PostgresIntrospector(db),
    createDriver: () => ({
      init: async () => void (driver = await load()),
      acquireConnection: () => driver.acquireConnection(),
      releaseConnection: (connection) => driver.releaseConnection(connection),
      beginTransaction: (connection, settings) => driver.beginTransaction(connection, settings),
      commitTransaction: (connection) => driver.commitTransaction(connection),
      rollbackTransaction: (connection) => driver.rollbackTransaction(connection),
      destroy: () => driver.destroy(),
    }),
  };
}

export const isPostgres = <Schema>(db: Kysely<Schema>): boolean => db.getExecutor().adapter instanceof PostgresAdapter;
