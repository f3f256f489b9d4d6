import { baseUrl, type ServerRecord } from "../../app/call/canvas-url.ts";
import { type Context, openContext } from "../../app/call/context.ts";
import type { Input } from "../../app/table/commands.ts";
import { TgpError } from "../../run/errors.ts";
import { isLoopback } from "../../server/http/guard.ts";
import { detach, findServer, stopServer } from "../../server/process/control.ts";
import { readSettings } from "../../system/settings.ts";
import { warningLines } from "../pretty.ts";
import type { Handler, Reply } from "../reply.ts";

export const handle: Handler<"serve"> = async (caller, input) => {
  assertOptions(input);
  const { context } = openContext(caller);
  const running = await findServer(context.repo);
  if (input.stop) return stop(context, running);

  const server =
    running ??
    (input.detach
      ? await detach(context, input)
      : await (await import("../../server/process/serve.ts")).serve(caller, input));
  const { host, port, pid } = server;
  const url = baseUrl(server, readSettings(context.env));
  if ((input.host && input.host !== host) || (input.port && input.port !== port)) {
    throw new TgpError("USAGE", `This repository is served already, at ${url}.`, "To move it, first: tgp serve --stop");
  }
  const warnings = warningsAbout(context, server);
  const ending = pid === process.pid ? "Ctrl-C stops it." : "To stop it: tgp serve --stop";
  return {
    json: { ok: true, url, host, port, pid, started: !running, warnings: warnings.length > 0 ? warnings : undefined },
    pretty: (style) =>
      [
        `The canvas is ${running ? "already " : ""}at ${style.bold(url)}`,
        style.dim(`To sign a browser in: tgp open. ${ending}`),
        ...warningLines(warnings, style),
      ].join("\n"),
  };
};

function assertOptions({ port, host, detach, stop }: Input<"serve">): void {
  if (stop && (detach || port !== undefined || host !== undefined)) {
    throw new TgpError("USAGE", "--stop takes no other option.", "It finds this repository's server: tgp serve --stop");
  }
  if (port !== undefined && !(Number.isInteger(port) && port >= 0 && port < 65536)) {
    throw new TgpError("USAGE", `${port} is not a port.`, "Give a whole number up to 65535, or 0 for any free one.");
  }
  // Node takes an empty host for every address of the machine.
  if (host?.trim() === "") throw new TgpError("USAGE", "--host is empty.", "Leave it out for 127.0.0.1.");
}

async function stop(context: Context, running: ServerRecord | undefined): Promise<Reply> {
  if (running) await stopServer(context, running);
  return {
    json: { ok: true, stopped: Boolean(running) },
    pretty: () => (running ? "The server has stopped." : "No server is running for this repository."),
  };
}

function warningsAbout({ env }: Context, { host, port, instead_of }: ServerRecord): string[] {
  const { problem, publicUrl } = readSettings(env);
  return [
    problem,
    publicUrl &&
      instead_of !== undefined &&
      `Port ${instead_of} was taken, so ${publicUrl} may not lead to this server on port ${port}.`,
    !isLoopback(host) &&
      "Other machines can reach this server, and plain HTTP shows them the token. Put TLS or a tunnel in front.",
  ].filter((warning) => typeof warning === "string");
}
