import { expect, test } from "vitest";
import { readCacheFile, writeCacheFile } from "../../../src/system/fast/cache-file.ts";
import { sandbox } from "../../support/sandbox.ts";

test.each([0, 1, 2, 3, 20_000, 200_000])(
  "a cache with %i characters reads back, unless one byte has changed",
  (size) => {
    const folder = sandbox().folder("cache");
    const value = { text: "x".repeat(size) };
    writeCacheFile(folder.path("entry"), value);
    expect(readCacheFile(folder.path("entry"))).toEqual(value);

    const written = folder.read("entry");
    expect(written.split("\n")[0]).toMatch(/^\S.*\S$/);
    expect(readCacheFile(folder.write({ entry: written.replace('"text"', '"test"') }).path("entry"))).toBeUndefined();
  },
);
