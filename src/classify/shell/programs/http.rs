//! HTTP clients, which only read when every flag is known to.

use super::call::Call;
use crate::classify::shell::script::{Script, Source};
use crate::classify::shell::value::Value;
use crate::classify::text::{is_flag, listed, names_action, split_flag};

struct Client {
    /// Flags that change neither the request nor its answer, without and with a value.
    cosmetic: [&'static str; 2],
    /// Flags that shape a read, without and with a value.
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
        let (mut options, mut urls, mut redirected) = (Vec::new(), Vec::<&Value>::new(), false);
        let mut arguments = call.arguments.iter();
        while let Some(argument) = arguments.next() {
            if !is_flag(&argument.text) {
                urls.push(argument);
                continue;
            }
            for (flag, attached) in self.flags(&argument.text)? {
                let mut value = || attached.or_else(|| arguments.next().map(|value| &*value.text));
                if listed(self.cosmetic[1], &flag) {
                    value()?;
                } else if listed(self.shaping[0], &flag) {
                    options.push(flag);
                } else if listed(self.shaping[1], &flag) {
                    options.push(format!("{flag} {}", value()?));
                } else if listed(self.method, &flag) {
                    value().filter(|method| listed("GET HEAD", method))?;
                } else if listed(self.output, &flag) {
                    options.push(format!("{flag} {}", value().filter(|path| listed(DISCARDED_OUTPUTS, path))?));
                    redirected = true;
                } else if !listed(self.cosmetic[0], &flag) {
                    return None;
                }
            }
        }
        // Beside a URL, an unknown word may be flags.
        if urls.is_empty() || urls.len() > 1 && urls.iter().any(|url| !url.shown.contains(['.', ':', '/'])) {
            return None;
        }
        if urls.iter().any(|url| names_action(&url.text)) {
            return None;
        }
        options.sort_unstable();
        options.extend(urls.iter().map(|url| url.url()));
        let words: Vec<&str> = ["get"].into_iter().chain(options.iter().map(String::as_str)).collect();
        call.ask(script, Source::Status, &words)?;
        Some(redirected)
    }

    /// The flags in one word, the last with any value attached to it.
    fn flags<'w>(&self, word: &'w str) -> Option<Vec<(String, Option<&'w str>)>> {
        if word.starts_with("--") || listed(self.cosmetic[0], word) {
            let (flag, attached) = split_flag(word);
            return Some(vec![(flag.to_owned(), attached)]);
        }
        let mut flags = Vec::new();
        for (at, letter) in word.char_indices().skip(1) {
            let flag = format!("-{letter}");
            if !listed(self.cosmetic[0], &flag) && !listed(self.shaping[0], &flag) {
                flags.push((flag, Some(word.get(at + 1..)?).filter(|rest| !rest.is_empty())));
                break;
            }
            flags.push((flag, None));
        }
        Some(flags)
    }
}
