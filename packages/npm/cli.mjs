#!/usr/bin/env node
// Starts the native program. Hooks do not come this way: `ordain install` points them at the program itself.

import { spawn } from "node:child_process";
import { constants } from "node:os";

import { binary } from "./index.mjs";

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
// A terminal sends its signals to the program too, which decides what they mean.
for (const signal of ["SIGINT", "SIGQUIT"]) process.on(signal, () => {});
for (const signal of /** @type {const} */ (["SIGTERM", "SIGHUP"])) process.on(signal, () => child.kill(signal));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
child.on("error", ({ message }) => {
  console.error(
    `ordain: cannot start the program for this system (${message}); ` +
      "install ordain again with its optional dependencies, or build it with cargo",
  );
  process.exit(2);
});
