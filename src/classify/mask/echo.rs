//! Recognises the lines that a command line makes up itself, as `echo "check $i"` does, so that rewording them is no
//! change.

/// In a pattern, stands for a clock or a loop counter.
pub(in crate::classify) const VOLATILE: char = '\u{1}';
/// In a pattern, stands for something the command found out.
pub(in crate::classify) const DATA: char = '\u{2}';

/// One line that a command prints.
#[derive(Clone, Debug)]
pub(in crate::classify) struct Echo {
    /// The line, with [`VOLATILE`] and [`DATA`] where its text is not known in advance.
    pub pattern: String,
    /// Set if it is printed on only one branch of a check. Which branch ran then matters, and the words do not.
    pub branch: Option<u32>,
    /// Whether it may be printed more than once.
    pub looped: bool,
}

/// If the line fits one of the `pending` echoes, gives only what the command found out, without the fixed words.
pub(super) fn strip(pending: &mut Vec<&Echo>, line: &str) -> Option<String> {
    let (index, echo, data) =
        pending.iter().enumerate().find_map(|(index, &echo)| Some((index, echo, data_in(&echo.pattern, line)?)))?;
    if !echo.looped {
        pending.remove(index);
    }
    Some(data + &echo.branch.map(|branch| format!("{DATA}{branch}")).unwrap_or_default())
}

fn data_in(pattern: &str, line: &str) -> Option<String> {
    let mut literals = pattern.split([VOLATILE, DATA]).peekable();
    let mut rest = line.strip_prefix(literals.next()?)?;
    let mut data = String::new();
    for hole in pattern.chars().filter(|c| [VOLATILE, DATA].contains(c)) {
        let literal = literals.next()?;
        let (filling, after) = match literals.peek() {
            None => (rest.strip_suffix(literal)?, ""),
            Some(_) => rest.split_once(literal)?,
        };
        if hole == DATA || !could_be_volatile(filling) {
            data.push_str(filling);
            data.push(' ');
        }
        rest = after;
    }
    rest.is_empty().then_some(data)
}

/// Only a number or a time is dropped, in case a pattern happens to fit a line of real output.
fn could_be_volatile(filling: &str) -> bool {
    filling.bytes().all(|byte| byte.is_ascii_digit() || b".,:-".contains(&byte))
}
