//! HTTP clients, which only read when every flag is known to.

use super::call::Call;
use crate::classify::arguments::{self, Argument};
use crate::classify::shell::script::{Script, Source};
use crate::classify::text::{listed, names_action};

struct Client {
    /// Flags that change neither the request nor its answer, without and with a value.
    cosmetic: [&'static str; 2],
    /// Flags that change what is asked for or shown, without and with a value.
    shaping: [&'static str; 2],
    method: &'static str,
    output: &'static str,
}

const CURL: Client = Client {
    cosmetic: [
        "-s -S -f -N -g --silent --show-error --fail --fail-with-body --no-progress-meter \
         --no-buffer --globoff --compressed --retry-connrefused --retry-all-errors --url",
        "-m --max-time --connect-timeout --retry --retry-delay --retry-max-time",
    ],
    shaping: [
        "-i -I -L -k -v -4 -6 -n --include --head --location --insecure --verbose --netrc \
         --http1.1 --http2",
        "-H -u -w -A -b -e -r -x --header --user --write-out --user-agent --cookie --referer \
         --range --proxy --noproxy --resolve --cacert --cert --key --unix-socket --oauth2-bearer",
    ],
    method: "-X --request",
    output: "-o -D --output --dump-header",
};

const WGET: Client = Client {
    cosmetic: ["-q -nv --quiet --no-verbose", "-T -t --timeout --tries"],
    shaping: ["-S --spider --server-response --no-check-certificate", "--header --user --password"],
    method: "--method",
    output: "-O --output-document",
};

const DISCARDED_OUTPUTS: &str = "- /dev/null /dev/stdout NUL nul $null";

pub(super) fn curl(script: &mut Script, call: Call) -> Option<()> {
    // `-w '%{time_total}'` prints a timing.
    script.noise.clock |= call.texts().any(|word| word.contains("%{time_"));
    CURL.get(script, call).map(drop)
}

pub(super) fn wget(script: &mut Script, call: Call) -> Option<()> {
    // Unless told otherwise it saves a file.
    let redirected = WGET.get(script, call)?;
    (redirected || call.texts().any(|word| word == "--spider")).then_some(())
}

impl Client {
    /// Records a GET, and returns whether a flag said where its output goes.
    fn get(&self, script: &mut Script, call: Call) -> Option<bool> {
        let (mut options, mut urls, mut redirected) = (Vec::new(), Vec::new(), false);
        let valued = [self.cosmetic[1], self.shaping[1], self.method, self.output];
        for argument in arguments::read(&call.words(), &[self.cosmetic[0], self.shaping[0]], &valued)? {
            match argument {
                Argument::Operand(index) => urls.push(&call.arguments[index]),
                Argument::Flag(flag, _) if self.cosmetic.iter().any(|flags| listed(flags, &flag)) => {}
                Argument::Flag(flag, method) if listed(self.method, &flag) => {
                    listed("GET HEAD", method).then_some(())?
                }
                Argument::Flag(flag, value) => {
                    let is_output = listed(self.output, &flag);
                    (!is_output || listed(DISCARDED_OUTPUTS, value)).then_some(())?;
                    redirected |= is_output;
                    options.push(format!("{flag} {value}"));
                }
            }
        }
        // Beside a URL, a word that is not known in advance may stand for flags.
        let may_hide_flags = urls.len() > 1 && urls.iter().any(|url| !url.shown.contains(['.', ':', '/']));
        (!urls.is_empty() && !may_hide_flags && !urls.iter().any(|url| names_action(&url.text))).then_some(())?;
        options.sort_unstable();
        options.extend(urls.iter().map(|url| url.url()));
        let words: Vec<&str> = ["get"].into_iter().chain(options.iter().map(String::as_str)).collect();
        call.ask(script, Source::Status, &words)?;
        Some(redirected)
    }
}
