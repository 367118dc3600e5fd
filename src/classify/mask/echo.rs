//! Recognises the lines that a command prints itself, such as `check 3`.

/// In a pattern, stands for a clock or a loop counter.
pub(in crate::classify) const MOVING: char = '\u{1}';
/// In a pattern, stands for something the command found out.
pub(in crate::classify) const DATA: char = '\u{2}';

/// One line that a command prints.
#[derive(Clone, Debug)]
pub(in crate::classify) struct Echo {
    /// The line, with [`MOVING`] and [`DATA`] where its text is not known in advance.
    pub pattern: String,
    /// Set when printing it depends on a check: which branch ran is the answer, whatever it says.
    pub branch: Option<u32>,
    /// Whether it may be printed more than once.
    pub looped: bool,
}

/// What is left of an echoed line without the command's own words. `pending` are the echoes that may still come.
pub(super) fn strip(pending: &mut Vec<&Echo>, line: &str) -> Option<String> {
    let (index, echo, data) =
        pending.iter().enumerate().find_map(|(index, &echo)| Some((index, echo, data_in(&echo.pattern, line)?)))?;
    if !echo.looped {
        pending.remove(index);
    }
    Some(data + &echo.branch.map(|branch| format!("{DATA}{branch}")).unwrap_or_default())
}

fn data_in(pattern: &str, line: &str) -> Option<String> {
    let mut literals = pattern.split([MOVING, DATA]).peekable();
    let mut rest = line.strip_prefix(literals.next()?)?;
    let mut data = String::new();
    for hole in pattern.chars().filter(|c| [MOVING, DATA].contains(c)) {
        let literal = literals.next()?;
        let (filling, after) = match literals.peek() {
            None => (rest.strip_suffix(literal)?, ""),
            Some(_) => rest.split_once(literal)?,
        };
        if hole == DATA || !could_move(filling) {
            data.push_str(filling);
            data.push(' ');
        }
        rest = after;
    }
    rest.is_empty().then_some(data)
}

/// Guards against a pattern that happens to fit a line of real output.
fn could_move(filling: &str) -> bool {
    filling.bytes().all(|byte| byte.is_ascii_digit() || b".,:-".contains(&byte))
}
