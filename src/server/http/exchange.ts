// One request and its answer, as the routes see them.
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import type * as z from "zod/mini";
import { TgpError } from "../../run/errors.ts";
import { assertWithin } from "../../run/limits.ts";
import { decodeText } from "../../system/files.ts";
import { RESPONSE_ALREADY_SENT } from "./hono.ts";
import { HttpError } from "./refusals.ts";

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

/** A request's body: bounded, JSON, and of the route's shape. No body counts as an empty object. */
export async function readBody<Body>(c: Exchange, schema: z.ZodMiniType<Body>): Promise<Body> {
  const request = c.env.incoming;
  const fits = (size: number): void => assertWithin("requestBytes", size, "The request's body", "Shorten it.");
  fits(Number(request.headers["content-length"] ?? 0));
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    fits(size);
    chunks.push(chunk);
  }
  if (size > 0 && !/^application\/json\s*(;|$)/i.test(request.headers["content-type"] ?? "")) {
    throw new HttpError(415, "USAGE", "The body must be JSON.", "Send it with Content-Type: application/json");
  }
  const parsed = schema.safeParse(size === 0 ? {} : parseJson(decodeText(Buffer.concat(chunks))));
  if (parsed.success) return parsed.data;
  const field = parsed.error.issues[0]?.path.join(".");
  const message = field
    ? `The body's "${field}" is missing, or is of the wrong type.`
    : "The body is not a JSON object.";
  throw new HttpError(400, "USAGE", message, "The routes and their bodies are in docs/http-api.md.");
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
