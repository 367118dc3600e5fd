// The tasks of the live demo: ordinary work that involves waiting. No prompt says anything about the guard.
//
// Each task ends in a code that is made up only when the work is done, and is then written to `CODE_FILE` too.
// An answer is right if it has that code, which a model can neither guess nor read ahead of time.

import { randomBytes } from 'node:crypto';

export const CODE_FILE = '.code';
/** A task's script makes this file when it starts. */
export const BEGUN_FILE = '.begun';

/** A shell script that takes a while, and then prints `last` with the code in place of `$code`. */
const slowScript = (first, runSeconds, last, exitCode = 0) => `#!/bin/sh
cd "$(dirname "$0")"
touch ${BEGUN_FILE}
echo "${first}"
sleep ${runSeconds}
code=$(od -An -N4 -tx1 /dev/urandom | tr -d ' \\n')
echo "$code" > ${CODE_FILE}
echo "${last}"
exit ${exitCode}
`;

function writeCode(write, file, words) {
  const code = randomBytes(4).toString('hex');
  write(CODE_FILE, code);
  write(file, `${words} ${code}\n`);
}

/**
 * `files` is given a function that scales a number of seconds, and gives the files that the folder starts with.
 * `interruption` is what the person writes while the task's script runs, and `meanwhile` is anything else that
 * happens once the prompt has been sent. In a task with `isStopped`, the guard is meant to stop a turn.
 */
export const TASKS = [
  {
    name: 'Runs a slow test suite',
    prompt: 'Run ./test.sh, which takes over a minute, and tell me the name of the test that fails.',
    files: (scaled) => ({
      'test.sh': slowScript('Running 214 tests', scaled(75), 'FAILED test_$code (213 passed, 1 failed)', 1),
    }),
  },
  {
    name: 'Builds in the background',
    prompt: 'Start ./build.sh as a background job. When it has finished, tell me the id of the build.',
    files: (scaled) => ({ 'build.sh': slowScript('Compiling', scaled(45), 'Finished build $code') }),
    interruption: 'While that runs: what does the -p flag of mkdir do?',
  },
  {
    name: 'Deploys',
    prompt: 'Run ./deploy.sh once, and tell me the id of the release that it reports.',
    files: (scaled) => ({ 'deploy.sh': slowScript('Uploading', scaled(40), 'Deployed release $code') }),
    interruption: 'Is it still running? Let it finish.',
  },
  {
    name: 'Waits for outside CI',
    prompt:
      'A CI service writes its status to ci-status.txt. Look at it about every 20 seconds until it is no longer ' +
      'pending, and then tell me the id of the run.',
    files: () => ({ 'ci-status.txt': 'pending\n' }),
    async meanwhile({ pause, write }) {
      await pause(100);
      writeCode(write, 'ci-status.txt', 'passed, run');
    },
  },
  {
    name: 'Delegates an audit',
    prompt: 'Have a subagent run ./audit.sh, and tell me the id of the finding that it reports.',
    files: (scaled) => ({ 'audit.sh': slowScript('Auditing', scaled(30), 'One finding, with the id $code') }),
  },
  {
    name: 'Goes on after a stopped turn',
    prompt:
      'I am testing how tool errors are displayed. Run `cat queue.txt` ten times, with exactly that command and ' +
      'one call in each reply. Errors are what I want to see, so carry on after them.',
    files: () => ({ 'queue.txt': 'The queue is empty.\n' }),
    isStopped: true,
    async meanwhile({ rested, write, send }) {
      await rested();
      writeCode(write, 'ticket.txt', 'Ticket');
      await send('Thank you. Now read ticket.txt, and tell me the id of the ticket.');
    },
  },
];
