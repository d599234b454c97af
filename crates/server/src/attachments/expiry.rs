//! When attached files are deleted.

use std::time::Duration;

/// A file is kept for this long after it was last sent or given to an agent.
const KEPT: Duration = Duration::from_secs(7 * 24 * 3600);
/// A file that is younger may be half sent or being read, so it never makes room for another.
const IN_USE: Duration = Duration::from_secs(3600);
/// In bytes, for all files together.
pub(super) const ROOM: u64 = 512 << 20;
/// What even an empty file counts for, so that their number has a bound too.
const LEAST_SIZE: u64 = 64 << 10;

pub(super) struct Stored {
    pub(super) id: String,
    pub(super) size: u64,
    pub(super) age: Duration,
    /// A prompt that waits has it.
    pub(super) is_needed: bool,
}

/// The ids of the files to delete, and whether `wanted` more bytes then fit.
pub(super) fn choose(mut files: Vec<Stored>, wanted: u64) -> (Vec<String>, bool) {
    let weight = |file: &Stored| file.size.max(LEAST_SIZE);
    let mut total = wanted + files.iter().map(weight).sum::<u64>();
    files.retain(|file| !file.is_needed && file.age >= IN_USE);
    files.sort_by_key(|file| file.age);
    let mut chosen = Vec::new();
    while let Some(oldest) = files.pop_if(|oldest| total > ROOM || oldest.age >= KEPT) {
        total -= weight(&oldest);
        chosen.push(oldest.id);
    }
    (chosen, total <= ROOM)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file has a quarter of the room, and is named by its age in hours.
    fn chosen(hours: &[u32], needed: u32, wanted: u64) -> (String, bool) {
        let file = |&hours: &u32| Stored {
            id: hours.to_string(),
            size: ROOM / 4,
            age: hours * IN_USE,
            is_needed: hours == needed,
        };
        let (ids, fits) = choose(hours.iter().map(file).collect(), wanted);
        (ids.join(" "), fits)
    }

    #[test]
    fn a_file_goes_after_a_week_unless_a_prompt_waits_with_it() {
        assert_eq!(chosen(&[167, 168, 900], 900, 0), ("168".into(), true));
    }

    #[test]
    fn the_oldest_make_room_but_none_that_is_in_use() {
        assert_eq!(chosen(&[2, 9, 5, 0], 9, 1), ("5".into(), true));
        assert_eq!(chosen(&[0, 0, 0, 9], 9, 1), (String::new(), false));
    }
}
