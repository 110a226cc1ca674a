import "./client.mjs";

/**
 * The OpenCode plugin that calls ordain.
 * @param {string} _binaryPath
 */
export function plugin(_binaryPath) {
  return async () => ({});
}
