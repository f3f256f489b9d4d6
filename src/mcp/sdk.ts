// The parts of the MCP SDK that tgp uses. build.mjs makes this a file of its own, which only `tgp mcp` reads.
// McpServer would answer bad arguments in its own words, and could not list the workflows afresh for each request.
import "./sdk-zod.ts";

export { ProtocolError, ProtocolErrorCode, Server } from "@modelcontextprotocol/server";
export { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
