import { Failure } from "../problems.js";

export interface Edge<State extends string> {
  from: readonly State[];
  to: State;
}

export interface Machine<State extends string, Move extends string> {
  name: string;
  initial: State;
  moves: Record<Move, Edge<State>>;
}

export type MoveOf<M extends { moves: object }> = keyof M["moves"];

export const defineMachine =
  <State extends string>(name: string, initial: State) =>
  <Move extends string>(moves: Record<Move, Edge<State>>): Machine<State, Move> => ({ name, initial, moves });

export const movesOf = <Move extends string>({ moves }: Machine<string, Move>): Move[] =>
  Object.keys(moves).filter((word): word is Move => word in moves);

export const movesFrom = <State extends string, Move extends string>(machine: Machine<State, Move>, state: State) =>
  movesOf(machine).filter((move) => allows(machine, state, move));

export const allows = <State extends string, Move extends string>(
  machine: Machine<State, Move>,
  state: State,
  move: NoInfer<Move>,
): boolean => machine.moves[move].from.includes(state);

export class InvalidTransitionError extends Failure {
  override name = "InvalidTransitionError";

  constructor(message: string, next: string, code = "invalid_transition") {
    super("refused", [{ code, message, next }]);
  }
}

/** The state after a move. Throws `InvalidTransitionError` when the table has no such edge. */
export function advance<State extends string, Move extends string>(
  machine: Machine<State, Move>,
  state: State,
  move: NoInfer<Move>,
): State {
  if (allows(machine, state, move)) return machine.moves[move].to;
  const legal = movesFrom(machine, state);
  throw new InvalidTransitionError(
    `Cannot ${move} this ${machine.name}: it is ${state}.`,
    legal.length > 0
      ? `From ${state}, the moves are: ${legal.join(", ")}.`
      : `Nothing follows ${state}. See t3 status.`,
  );
}
