//! Reads a command's arguments against lists of the flags that it may have.

use super::text::{is_flag, is_listed_flag, is_number};

pub(super) enum Argument<'a> {
    /// A flag and its value, which is empty for a flag that takes none.
    Flag(String, &'a str),
    /// The index of a word that is neither a flag nor the value of one.
    Operand(usize),
}

/// `switches` are the flags without a value, and `valued` those with one. `None` if there is any other flag, except a
/// count such as `-5`. Short flags may be joined, as in `-fsSo-`.
pub(super) fn read<'a>(words: &[&'a str], switches: &[&str], valued: &[&str]) -> Option<Vec<Argument<'a>>> {
    let is_in = |lists: &[&str], flag: &str| lists.iter().any(|list| is_listed_flag(list, flag));
    let (mut arguments, mut rest) = (Vec::new(), words.iter().copied().enumerate());
    while let Some((index, word)) = rest.next() {
        let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        if !is_flag(word) {
            arguments.push(Argument::Operand(index));
        } else if is_in(valued, name) && name.len() > 2 {
            arguments.push(Argument::Flag(name.to_owned(), attached.or_else(|| Some(rest.next()?.1))?));
        } else if is_in(switches, name) || is_number(&word[1..]) {
            arguments.push(Argument::Flag(name.to_owned(), ""));
        } else {
            for (at, letter) in word.char_indices().skip(1) {
                let flag = format!("-{letter}");
                if is_in(valued, &flag) {
                    let attached = word.get(at + 1..).filter(|value| !value.is_empty());
                    arguments.push(Argument::Flag(flag, attached.or_else(|| Some(rest.next()?.1))?));
                    break;
                }
                (is_in(switches, &flag) || letter.is_ascii_digit()).then_some(())?;
                arguments.push(Argument::Flag(flag, ""));
            }
        }
    }
    Some(arguments)
}
