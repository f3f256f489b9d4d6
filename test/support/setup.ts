import { version } from "../../package.json";

// What build.mjs defines in the bundle, for tests that import the source.
Object.assign(globalThis, { TGP_VERSION: version, TGP_BUILD: "test" });
