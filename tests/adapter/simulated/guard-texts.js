// The few things that the simulated models and the checks recognise in what the guard says.

const GUARD = 'wait-guard';

export const isFromGuard = (news) => news.source === GUARD;
export const isRefusal = ({ isError, text }) => isError && text.includes(`[${GUARD}]`);
export const isPause = ({ call, text }) => call?.args.wait && text.includes('the wait went on after this call');
/** The job that a message of the guard's is about. */
export const jobIn = ({ text }) => /\bbash-[\da-f]+/.exec(text)?.[0];
export const isAttachment = (news) => isFromGuard(news) && /^```/m.test(news.text);
export const isCutShort = (news) => isAttachment(news) && news.text.includes('Only the end is shown');
export const isCheckIn = (news) => isFromGuard(news) && /Check-in:/.test(news.text);
export const isReminder = (news) =>
  isFromGuard(news) && /will be killed when you finish|subagent\(s\) still running/.test(news.text);

export const ADVICE = {
  stopped: /This turn is over/,
  endTurn: /end the turn/i,
  giveWay: /queued behind this turn/,
  wait: /wait: true/,
  giveUp: /Answer with what you know/,
  answerAgain: /whole final answer/,
};
