// Preloaded into host 0.2. Its web client needs a package that the executable holds where Node does not look for it.

const { registerHooks } = require('node:module');

const PACKAGE = '@deepseek-ai/dsh-host-directory-picker';
const MISPLACED = `file:///snapshot/node/node_modules/@deepseek-ai/dsh/node_modules/${PACKAGE}-browse/node_modules/${PACKAGE}/lib/index.js`;

registerHooks({
  resolve: (specifier, context, next) =>
    specifier === PACKAGE ? { url: MISPLACED, shortCircuit: true } : next(specifier, context),
});
