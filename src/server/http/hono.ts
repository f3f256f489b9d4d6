// The build makes this a file of its own, so that only the server pays to read it.
export { getRequestListener } from "@hono/node-server";
export { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
export { Hono } from "hono";
