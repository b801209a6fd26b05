// Loaded before the command, this leaves its figures blank. Drawing them takes twice as long as all the rest of a small run.

/** It opens as a real figure does, which is how Coppice knows a file of its own. */
const BLANK =
  '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" version="1.1" class="marks"/>';

const filename = require.resolve('#render');
require.cache[filename] = { filename, loaded: true, exports: { renderSvg: async () => BLANK } };
