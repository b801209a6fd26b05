// Loaded before the command, this leaves its figures blank. Drawing them takes twice as long as all the rest of a small run.
const filename = require.resolve('#render');
require.cache[filename] = { filename, loaded: true, exports: { renderSvg: async () => '<svg/>' } };
