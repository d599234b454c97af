//! The codes that pair a device. They are only ever in memory.

use std::time::{Duration, Instant};

use rekindle_protocol::{Code, Error, Remedy};

pub(crate) const LASTS: Duration = Duration::from_secs(5 * 60);
const MOST_OFFERS: usize = 16;
/// This many wrong codes in a minute, from anyone, stop all pairing for the rest of it.
const MOST_FAILURES: usize = 5;
const MINUTE: Duration = Duration::from_secs(60);
/// Crockford's base 32, in which no two look alike. Ten of them are 50 bits.
const LETTERS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

#[derive(Default)]
pub(crate) struct Pairings {
    offers: Vec<Offer>,
    failures: Vec<Instant>,
}

struct Offer {
    letters: String,
    is_read_only: bool,
    until: Instant,
}

impl Pairings {
    /// Only the user can ask for a code, so a new one lifts a stop that someone else may have
    /// caused.
    pub(crate) fn offer(&mut self, random: [u8; 10], is_read_only: bool, now: Instant) -> String {
        let letters = String::from_iter(random.map(|it| char::from(LETTERS[usize::from(it % 32)])));
        let code = format!("{}-{}", &letters[..5], &letters[5..]);
        self.offers.insert(0, Offer { letters, is_read_only, until: now + LASTS });
        self.offers.truncate(MOST_OFFERS);
        self.failures.clear();
        code
    }

    /// Returns whether the device is to be read-only.
    pub(crate) fn redeem(&mut self, code: &str, now: Instant) -> Result<bool, Error> {
        let new_code = || Remedy::command("web", "gives a new code");
        self.failures.retain(|&time| now < time + MINUTE);
        if self.failures.len() >= MOST_FAILURES {
            let hint = new_code().after("wait a minute");
            return Err(Error::new(Code::TooManyTries, "too many wrong codes were tried", hint));
        }
        let letters =
            code.to_uppercase().replace(['-', ' '], "").replace('O', "0").replace(['I', 'L'], "1");
        match self.offers.iter().position(|it| it.letters == letters && now < it.until) {
            Some(index) => Ok(self.offers.remove(index).is_read_only),
            None => {
                self.failures.push(now);
                let message = "that code is wrong, used or too old";
                Err(Error::new(Code::Unauthorized, message, new_code()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_works_once_and_not_for_long() {
        let (mut pairings, now) = (Pairings::default(), Instant::now());
        let code = pairings.offer([0, 1, 10, 11, 12, 13, 14, 15, 16, 255], true, now);
        assert_eq!(code, "01ABC-DEFGZ");
        assert!(pairings.redeem(&code, now + LASTS).is_err());
        assert_eq!(pairings.redeem("olabc defgz", now), Ok(true));
        assert!(pairings.redeem(&code, now).is_err());
    }

    #[test]
    fn guessing_is_stopped_for_a_minute() {
        let (mut pairings, now) = (Pairings::default(), Instant::now());
        let code = pairings.offer([7; 10], false, now);
        (0..MOST_FAILURES).for_each(|_| assert!(pairings.redeem("", now).is_err()));
        assert_eq!(pairings.redeem(&code, now).unwrap_err().code, Code::TooManyTries);
        assert_eq!(pairings.redeem(&code, now + MINUTE), Ok(false));
    }
}
