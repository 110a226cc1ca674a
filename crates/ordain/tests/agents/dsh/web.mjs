// A dsh plugin for tests. It makes the headless profile do what otherwise only the web profile does.

/**
 * @param {any} ctx
 * @param {object} config
 * @param {string} [config.resume] A session to go on with.
 * @param {string} [config.preset] An agent preset to run under.
 * @param {object[]} [config.register] Presets to register first, for a dsh that does not read them from files.
 * @param {number} [config.overflowAt] The step whose request is refused once as too large.
 */
export function apply(ctx, { resume, preset, register = [], overflowAt }) {
  const { agents } = ctx;
  const create = agents.create.bind(agents);
  agents.create = async (/** @type {any} */ options) => {
    // Only the first agent is the user's. Later ones are sub-agents.
    agents.create = create;
    for (const definition of register) await ctx.get("agentPresets").register(definition);
    const setup = async (/** @type {unknown[]} */ ...args) => {
      await options.setup(...args);
      if (preset) await ctx.get("agentPresets").mount(args[0], preset);
    };
    return resume ? agents.resume({ ...options, setup, resumeSessionId: resume }) : create({ ...options, setup });
  };

  let step = 0;
  ctx.on("agent/pre-step", (/** @type {unknown} */ _event, /** @type {() => unknown} */ next) => {
    step++;
    return next();
  });
  ctx.on("llm/stream", (/** @type {unknown} */ _request, /** @type {() => unknown} */ next) => {
    if (step !== overflowAt) return next();
    overflowAt = undefined;
    return overflow();
  });
}

export const inject = ["agents"];

async function* overflow() {
  yield { type: "finish", reason: { kind: "error", failure: { code: "CONTEXT_WINDOW_EXCEEDED", message: "Too long" } } };
}
