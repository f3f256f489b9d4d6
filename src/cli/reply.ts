import type { Caller } from "../app/call/context.ts";
import type { CommandName, Input } from "../app/table/commands.ts";
import type { Env } from "../system/environment.ts";

export const EXIT = { ok: 0, refused: 1, usage: 2, failed: 3, checking: 4, interrupted: 130 } as const;

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

export type Style = Record<keyof typeof CODES, (text: string) => string>;

export interface Terminal {
  /** The reader is a person: a terminal outside an agent's shell, or `--pretty`. */
  pretty: boolean;
  /** `--json` was given. */
  json: boolean;
  style: Style;
}

/** What a command prints: `json`, or for a person `pretty`. With neither, it has printed for itself. */
export interface Reply {
  json?: object;
  /** Text from a run or a file must have passed through `printable` or `oneLine`. */
  pretty?: (style: Style) => string | Promise<string>;
  exit?: number;
}

export type Handler<Name extends CommandName> = (
  caller: Caller,
  input: Input<Name>,
  terminal: Terminal,
) => Promise<Reply>;

export function styleFor(env: Env, onTerminal: boolean): Style {
  const forced = Boolean(env.FORCE_COLOR) && env.FORCE_COLOR !== "0";
  const coloured = forced || (onTerminal && !env.NO_COLOR && env.TERM !== "dumb");
  const paint = (code: number) => (text: string) => (coloured ? `\u001b[${code}m${text}\u001b[0m` : text);
  const { bold, dim, red, green, yellow, cyan } = CODES;
  return {
    bold: paint(bold),
    dim: paint(dim),
    red: paint(red),
    green: paint(green),
    yellow: paint(yellow),
    cyan: paint(cyan),
  };
}
