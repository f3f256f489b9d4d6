// Server-sent events. A feed makes each message once, however many listen.
import type { ServerResponse } from "node:http";

export class Feed {
  /** Each listener, with the last message that it was sent. */
  private readonly listeners = new Map<ServerResponse, Buffer | undefined>();
  private message: Buffer | undefined;

  constructor(
    private readonly event: string,
    private readonly onEmpty: () => void,
  ) {}

  join(response: ServerResponse): void {
    // The last header tells nginx not to hold events back.
    response.writeHead(200, { "Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no" });
    this.listeners.set(response, undefined);
    const leave = (): void => {
      if (this.listeners.delete(response) && this.listeners.size === 0) this.onEmpty();
    };
    response.on("drain", () => this.send(response)).on("close", leave);
    if (response.destroyed) leave();
    else this.send(response);
  }

  publish(data: object): void {
    const message = Buffer.from(`event: ${this.event}\ndata: ${JSON.stringify(data)}\n\n`);
    if (this.message?.equals(message)) return;
    this.message = message;
    for (const response of this.listeners.keys()) this.send(response);
  }

  /** Keeps proxies from closing a quiet stream, and lets the page tell one from a dead one. */
  ping(): void {
    for (const response of this.listeners.keys()) if (!response.writableNeedDrain) response.write(":\n\n");
  }

  /** A listener that calls again is told what went wrong. */
  end(): void {
    for (const response of this.listeners.keys()) response.end();
    this.listeners.clear();
    this.onEmpty();
  }

  /** Each message holds the whole state, so a slow listener skips to the latest and nothing piles up for it. */
  private send(response: ServerResponse): void {
    if (!this.message || response.writableNeedDrain || this.listeners.get(response) === this.message) return;
    this.listeners.set(response, this.message);
    response.write(this.message);
  }
}
