// The two official clients, connected to the built server.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished } from "vitest";
import { type Folder, TGP } from "../support/sandbox.ts";

export const CLIENTS = ["client 2", "client 2 with no handshake", "sdk 1"];

export async function connect(folder: Folder, kind = "client 2", args = ["mcp"]) {
  const isFirst = kind === "sdk 1";
  const info = { name: "test", version: "1" };
  const options = kind.endsWith("no handshake") ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
  const client = isFirst ? new FirstClient(info) : new Client(info, options);
  const server = { command: process.execPath, args: [TGP, ...args], cwd: folder.dir, env: folder.env };
  await client.connect(isFirst ? new FirstTransport(server) : new StdioClientTransport(server));
  onTestFinished(() => client.close());

  /** Also checks what must be true of every reply. */
  async function call(name: string, input = {}, options = {}) {
    const request = { name: `tgp_${name}`, arguments: input };
    const reply = await (isFirst ? client.callTool(request, undefined, options) : client.callTool(request, options));
    const body = reply.structuredContent;
    expect(JSON.parse(reply.content[0].text)).toEqual(body);
    expect(reply.isError).toBe(body.state === "rejected");
    const said = [body.instruction, body.error?.hint, body.warnings, body.tasks?.map((task) => task.report_with)];
    expect(said.join(" ")).not.toMatch(/(?<!shell command )\btgp (?!keeps)[a-z]| --[a-z]/);
    return body;
  }
  return { client, call };
}
