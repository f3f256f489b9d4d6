// A request's body: bounded, JSON, and of the route's shape.
import type { IncomingMessage } from "node:http";
import type * as z from "zod/mini";
import { assertWithin } from "../../run/limits.ts";
import { decodeText } from "../../system/files.ts";
import { HttpError } from "./refusals.ts";

/** No body counts as an empty object. */
export async function readBody<Body>(request: IncomingMessage, schema: z.ZodMiniType<Body>): Promise<Body> {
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
