// Installs the host that WAIT_GUARD_HOST names. `--plugin` also puts in the plugin, with the addon in `native/`.

import { installHost, installPlugin, installTools, refreshPlugin } from './workbench.js';

installTools();
if (!process.argv.includes('--plugin')) installHost();
else if (process.env.WAIT_GUARD_PREBUILT) installPlugin();
else refreshPlugin();
