// A dsh plugin for tests. It makes the headless profile do what otherwise only the web profile does.

/**
 * @param {any} ctx
 * @param {{resume?: string, preset?: string, overflowAt?: number}} config A session to go on with, an agent preset to
 *   run under, and the turn's step whose request is first refused as too large.
 */
export function apply(ctx, { resume, preset, overflowAt }) {
  const { agents } = ctx;
  const create = agents.create.bind(agents);
  agents.create = (/** @type {any} */ options) => {
    const setup = async (/** @type {unknown} */ scope) => {
      options.setup(scope);
      if (preset) await ctx.get("agentPresets").mount(scope, preset);
    };
    return resume ? agents.resume({ ...options, setup, resumeSessionId: resume }) : create({ ...options, setup });
  };

  let step = 0;
  ctx.on("agent/pre-step", (/** @type {unknown} */ _event, /** @type {() => unknown} */ next) => (step++, next()));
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
