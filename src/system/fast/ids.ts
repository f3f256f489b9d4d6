const ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789";

/** Unique, not secret: Math.random is seeded by the system, and node:crypto is slow to load. */
export function randomId(length: number): string {
  return Array.from({ length }, () => ALPHABET[Math.floor(Math.random() * ALPHABET.length)]).join("");
}

/** FNV-1a, as an unsigned 32-bit number: for where a collision does no harm, and node:crypto is too slow to load. */
export function quickHash(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> 0;
}

/** The same, as a few letters and digits. */
export function shortKey(text: string): string {
  return quickHash(text).toString(36);
}
