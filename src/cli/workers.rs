//! Replays several logs at a time, and gives their sessions in the order of the logs.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// The results of this many items are held in memory at once.
const BATCH_LENGTH: usize = 64;

/// Does `work` for each item on up to `threads` threads. It goes no further than its results are asked for.
pub(super) fn in_order<T: Sync, R: Send + Sync>(
    items: &[T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
) -> impl Iterator<Item = (&T, R)> {
    items.chunks(BATCH_LENGTH).flat_map(move |batch| {
        let (results, next) = (Vec::from_iter(batch.iter().map(|_| OnceLock::new())), AtomicUsize::new(0));
        let untaken = || std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|index| *index < batch.len());
        thread::scope(|scope| {
            for _ in 0..threads.min(batch.len()) {
                scope.spawn(|| untaken().for_each(|index| _ = results[index].set(work(&batch[index]))));
            }
        });
        batch.iter().zip(results.into_iter().filter_map(OnceLock::into_inner))
    })
}
