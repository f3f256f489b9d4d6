export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Milliseconds on a clock that cannot be set. */
export function elapsed(): number {
  return process.uptime() * 1000;
}
