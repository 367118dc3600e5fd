//! Commands that run another command, here or somewhere else, such as `sudo`, `timeout` and `ssh`.
//!
//! Every list is of words separated by spaces.

use super::sleep;
use super::text::{is_flag, is_listed_flag, listed, setters, split_flag};

/// Programs that take a script after a flag such as `-c`.
pub(super) const SHELLS: &str = "bash sh zsh dash pwsh powershell cmd";
pub(super) const SCRIPT_FLAGS: &str = "-c -lc -ic -ec -euc -command /c /k";

struct Wrapper {
    names: &'static str,
    /// The subcommands that wrap, for programs that do other things too.
    verbs: &'static str,
    /// Flags without a value.
    switches: &'static str,
    /// Flags whose value makes no difference to what the inner command shows.
    cosmetic: &'static str,
    /// Flags whose value says where, or as whom, the inner command runs.
    placing: &'static str,
    /// What stands between the flags and the inner command.
    operand: Operand,
    /// The remaining words are joined and handed to a shell.
    joins: bool,
    /// It changes nothing itself. Others may install a package, write a file or leave a process behind.
    is_harmless: bool,
}

#[derive(Clone, Copy)]
enum Operand {
    None,
    TimeLimit,
    /// A host or a container.
    Place,
}

const fn wrapper(names: &'static str, operand: Operand) -> Wrapper {
    Wrapper { names, verbs: "", switches: "", cosmetic: "", placing: "", operand, joins: false, is_harmless: true }
}

const fn launcher(names: &'static str, verbs: &'static str, placing: &'static str) -> Wrapper {
    Wrapper { verbs, placing, is_harmless: false, ..wrapper(names, Operand::None) }
}

setters!(Wrapper, verbs switches cosmetic placing: &'static str, joins: bool);

const WRAPPERS: &[Wrapper] = &[
    wrapper("sudo doas", Operand::None).switches("-n -E -H").placing("-u -g"),
    wrapper("time command builtin", Operand::None).switches("-p"),
    wrapper("env", Operand::None).placing("-u -C"),
    wrapper("nice ionice", Operand::None).cosmetic("-n -c"),
    wrapper("stdbuf", Operand::None).switches("-oL -eL -o0 -e0"),
    wrapper("timeout gtimeout", Operand::TimeLimit)
        .switches("--foreground --preserve-status")
        .cosmetic("-s -k --signal --kill-after"),
    wrapper("watch", Operand::None).switches("-d -t -g -e -c").cosmetic("-n --interval").joins(true),
    wrapper("xargs", Operand::None).switches("-r -0 -I{} --no-run-if-empty").cosmetic("-n -P -I -L"),
    wrapper("wsl", Operand::None).switches("-e --exec").placing("-d -u"),
    wrapper("adb", Operand::None).verbs("shell").placing("-s").joins(true),
    wrapper("ssh", Operand::Place)
        .switches("-q -t -tt -T -n -A -C -4 -6")
        .cosmetic("-o")
        .placing("-p -l -i -J -F -L -R -D")
        .joins(true),
    wrapper("docker podman nerdctl docker-compose", Operand::Place)
        .verbs("exec")
        .switches("-i -t -it -ti -T compose container")
        .placing("-u -w -e -f -p -H --user --workdir --env --file --context --index"),
    wrapper("kubectl oc", Operand::Place)
        .verbs("exec")
        .switches("-i -t -it -ti -q")
        .placing("-n -c --namespace --container --context --kubeconfig"),
    launcher("nohup setsid exec unbuffer caffeinate winpty xvfb-run cross-env", "", ""),
    launcher("dotenv env-cmd", "", "-e -f"),
    launcher("npx pnpx bunx uvx", "", "-p --package --from --with --python"),
    launcher("npm pnpm yarn bun", "exec dlx x", "-C -F -w --filter --dir --prefix --workspace --cwd"),
    launcher("bundle mise asdf direnv", "exec", ""),
    launcher(
        "uv poetry pipenv pdm hatch rye pipx pixi conda mamba micromamba",
        "run",
        "-n -p --name --with --python --project --directory --env-file --extra --group",
    ),
    launcher("start-process saps", "", "-workingdirectory -windowstyle"),
];

/// What a wrapper's arguments say about the command that it runs.
#[derive(Default)]
pub(super) struct Wrapped<'a> {
    /// The index of the argument at which the inner command begins.
    pub start: usize,
    /// The words that say where, or as whom, it runs.
    pub place: Vec<&'a str>,
    pub time_limit_ms: Option<u64>,
    /// Its words are joined and handed to a shell.
    pub is_script: bool,
    /// Neither the wrapper nor any of these flags changes anything.
    pub is_harmless: bool,
}

/// `None` unless the program `name` runs another command when it is given these arguments.
pub(super) fn unwrap<'a>(name: &'a str, arguments: &[&'a str]) -> Option<Wrapped<'a>> {
    let wrapper = WRAPPERS.iter().find(|wrapper| listed(wrapper.names, name))?;
    let mut wrapped = Wrapped { is_script: wrapper.joins, is_harmless: wrapper.is_harmless, ..Wrapped::default() };
    let (mut verbs, mut operand) = (wrapper.verbs, wrapper.operand);
    let mut words = arguments.iter().copied();
    loop {
        let word = words.next()?;
        let (flag, attached) = split_flag(word);
        let is_placing = is_listed_flag(wrapper.placing, flag);
        if is_placing || listed(wrapper.cosmetic, flag) {
            let value = attached.or_else(|| words.next())?;
            wrapped.place.extend([flag, value].into_iter().filter(|_| is_placing));
        } else if is_flag(word) || listed(wrapper.switches, word) {
            wrapped.is_harmless &= word == "--" || listed(wrapper.switches, word);
        } else if !verbs.is_empty() {
            listed(std::mem::take(&mut verbs), word).then_some(())?;
            wrapped.place.push(name);
        } else {
            match std::mem::replace(&mut operand, Operand::None) {
                Operand::TimeLimit => wrapped.time_limit_ms = Some(sleep::length_ms([word]).unwrap_or(u64::MAX)),
                Operand::Place => wrapped.place.push(word),
                Operand::None if word.contains('=') && listed("env sudo", name) => wrapped.place.push(word),
                Operand::None => return Some(Wrapped { start: arguments.len() - words.len() - 1, ..wrapped }),
            }
        }
    }
}
