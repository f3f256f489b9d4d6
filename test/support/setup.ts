// What build.mjs defines in the bundle, for tests that import the source.
Object.assign(globalThis, { TGP_VERSION: "0.0.0-test", TGP_BUILD: "test" });
