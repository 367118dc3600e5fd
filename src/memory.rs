//! Gives memory back once a crowd of agents has gone.

use std::collections::HashMap;

pub(crate) fn release_slack<V>(map: &mut HashMap<String, V>) {
    if map.capacity() > 64 && map.len() < map.capacity() / 8 {
        map.shrink_to(map.len() * 2);
    }
}
