// One request and its answer, as the routes see them.
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { TgpError } from "../../run/errors.ts";
import { RESPONSE_ALREADY_SENT } from "./hono.ts";

export type OnNode = { Bindings: HttpBindings };
export type Exchange = Context<OnNode>;

export async function stream(c: Exchange, join: () => Promise<void>): Promise<Response> {
  if (c.env.incoming.method === "HEAD") return c.body(null, 200, { "Content-Type": "text/event-stream" });
  await join();
  return RESPONSE_ALREADY_SENT;
}

export function count(c: Exchange, name: string): number | undefined {
  const value = c.req.query(name);
  if (value === undefined) return undefined;
  if (/^\d{1,12}$/.test(value) && Number(value) >= 1) return Number(value);
  throw new TgpError("USAGE", `${name} must be a whole number from 1 up.`, `For example: ?${name}=100`);
}
