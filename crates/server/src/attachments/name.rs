//! The name under which an attached file is stored.

use rekindle_agents::composer::is_image_name;

/// In bytes. File systems allow 255.
const LONGEST_STEM: usize = 80;
const LONGEST_ENDING: usize = 16;

/// A name that means nothing to a file system, a shell or an agent's input box. It keeps its letters
/// and its ending, by which agents tell an image.
pub(super) fn harmless(given: &str) -> String {
    let base = given.rsplit(['/', '\\']).next().unwrap_or_default().trim();
    let is_ending = |it: &str| {
        (1..=LONGEST_ENDING).contains(&it.len()) && it.bytes().all(|it| it.is_ascii_alphanumeric())
    };
    let (stem, ending) = match base.rsplit_once('.').filter(|(_, ending)| is_ending(ending)) {
        Some((stem, ending)) => (stem, format!(".{}", ending.to_lowercase())),
        None => (base, String::new()),
    };
    let words = stem.split(|it: char| !it.is_alphanumeric() && !matches!(it, '.' | '-'));
    let stem = Vec::from_iter(words.filter(|it| !it.is_empty())).join("_");
    let stem = stem[..stem.floor_char_boundary(LONGEST_STEM)].trim_matches(['.', '-', '_']);
    format!("{}{ending}", if stem.is_empty() { "file" } else { stem })
}

/// Agents go by a file's ending, and one drops the whole prompt if an image is none. So a name whose
/// ending does not fit the file's first bytes gets another.
pub(super) fn fitting(name: &str, start: &[u8]) -> String {
    let endings: &[&str] = match start {
        [0x89, b'P', b'N', b'G', ..] => &[".png"],
        [0xff, 0xd8, 0xff, ..] => &[".jpg", ".jpeg"],
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => &[".gif"],
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => &[".webp"],
        _ if is_image_name(name) => &[".bin"],
        _ => &[""],
    };
    let fits = endings.iter().any(|ending| name.ends_with(ending));
    format!("{name}{}", if fits { "" } else { endings[0] })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_image_has_an_images_ending() {
        let jpeg = ["a.jpeg", "a.png", "a"].map(|name| fitting(name, b"\xff\xd8\xff\xe0"));
        assert_eq!(jpeg, ["a.jpeg", "a.png.jpg", "a.jpg"]);
        assert_eq!(["a.png", "a.txt"].map(|name| fitting(name, b"text")), ["a.png.bin", "a.txt"]);
    }

    #[test]
    fn any_name_becomes_a_plain_one() {
        for (given, expected) in [
            ("IMG 0042 (1).JPG", "IMG_0042_1.jpg"),
            ("résumé 日本.tar.gz", "résumé_日本.tar.gz"),
            ("../../.ssh/config", "config"),
            (r"C:\fakepath\a.png", "a.png"),
            ("$(touch x);`y` @z 'q\".txt", "touch_x_y_z_q.txt"),
            ("a\r\n\x1b[201~\0\u{202e}gnp.sh", "a_201_gnp.sh"),
            ("-rf", "rf"),
            (".env", "file.env"),
            ("..", "file"),
            ("", "file"),
            (&format!("{}.png", "é".repeat(200)), &format!("{}.png", "é".repeat(40))),
        ] {
            assert_eq!(harmless(given), expected);
        }
    }
}
