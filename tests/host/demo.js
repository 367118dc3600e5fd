// Compares the real host without the plugin and with it: `npm run demo [-- --live]`.
// By default the model is a script on loopback. With `--live` it is the one that the environment names.

import { installPlugin } from '../../scripts/workbench.js';
import { CannotPlay, endpointIn, liveReport } from './demo/live.js';
import { scriptedReport } from './demo/scripted.js';
import { TASKS } from './demo/tasks.js';

async function live() {
  const endpoint = endpointIn(process.env);
  installPlugin();
  console.error(`Playing ${TASKS.length} tasks twice against ${new URL(endpoint.url).host}, at your API key's cost.`);
  console.error('That takes from two to six minutes.\n');
  return liveReport(endpoint);
}

function scripted() {
  installPlugin();
  console.error('Playing the scenarios, which takes about two minutes.\n');
  return scriptedReport();
}

const play = new Map([
  ['', scripted],
  ['--live', live],
]).get(process.argv.slice(2).join(' '));

try {
  if (!play) throw new CannotPlay('Run either "npm run demo" or "npm run demo -- --live".');
  console.log(await play());
} catch (error) {
  if (!(error instanceof CannotPlay)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
