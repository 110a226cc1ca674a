// The OpenCode plugin. It passes each hook on to ordain and applies the reply; every decision is made there.

import { randomUUID } from "node:crypto";

import { Client, once } from "./client.mjs";

/**
 * The parts of OpenCode's plugin interface that are used here.
 * @typedef {{directory: string, client?: {tui?: {showToast?: (request: object) => Promise<unknown>}}}} Host
 * @typedef {{tool: string, sessionID: string, args?: object}} ToolInput
 * @typedef {{output?: string, metadata?: {loaded?: string[]}}} ToolOutput
 */

/**
 * The plugin that calls this ordain program.
 * @param {string} binary
 */
export function plugin(binary) {
  return async (/** @type {Host} */ { directory, client }) => {
    const ordain = new Client(binary);
    const tell = once((message) => {
      if (process.argv.includes("run")) console.error(message);
      else client?.tui?.showToast?.({ body: { message, variant: "warning" } }).catch(() => {});
    });

    /**
     * @param {string} hook
     * @param {object} fields
     * @returns {Promise<import("./client.mjs").HookReply>}
     */
    async function forward(hook, fields) {
      const reply = await ordain.hook("opencode", { hook, directory, ...fields });
      reply.notices?.forEach(tell);
      return reply;
    }

    return {
      /**
       * @param {{sessionID?: string}} input
       * @param {{system: string[]}} output
       */
      "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
        const fields = { sessionID, system: system.join("\n") };
        const { context } = await forward("experimental.chat.system.transform", fields);
        if (context) system.push(context);
      },

      /**
       * @param {{sessionID: string}} input
       * @param {{message: {id: string}, parts: {id: string}[]}} output
       */
      "chat.message": async ({ sessionID }, { message, parts }) => {
        const { context: text } = await forward("chat.message", { sessionID });
        // Parts are sorted by id, so this one follows the user's words.
        const id = `${parts.at(-1)?.id ?? "prt_"}${randomUUID().slice(0, 8)}`;
        const part = { id, sessionID, messageID: message.id, type: "text", text, synthetic: true };
        if (text) parts.push(part);
      },

      /**
       * @param {ToolInput} input
       * @param {{args: object}} output
       */
      "tool.execute.before": async ({ tool, sessionID }, { args }) => {
        const { refusal } = await forward("tool.execute.before", { tool, sessionID, args });
        if (refusal) throw new Error(refusal);
      },

      /**
       * @param {ToolInput} input
       * @param {ToolOutput | undefined} result
       */
      "tool.execute.after": async ({ tool, sessionID, args }, result) => {
        // The result of an MCP tool has no text to add to.
        if (typeof result?.output !== "string") return;
        const loaded = result.metadata?.loaded ?? [];
        const output = loaded.length > 0 ? result.output : undefined;
        const reply = await forward("tool.execute.after", { tool, sessionID, args, loaded, output });
        result.output = [reply.output ?? result.output, reply.context].filter(Boolean).join("\n\n");
      },

      /** @param {{event: {type: string, properties: {sessionID?: string}}}} input */
      event: async ({ event: { type, properties } }) => {
        if (type === "session.compacted") await forward(type, { sessionID: properties.sessionID });
      },
    };
  };
}
