//! Where letters of other alphabets are on the keyboard, for terminals that do not say.

/// The keys of a US keyboard that hold letters elsewhere, without Shift and with it.
const US: [&str; 2] = ["`qwertyuiop[]asdfghjkl;'zxcvbnm,./", "~QWERTYUIOP{}ASDFGHJKL:\"ZXCVBNM<>?"];
const DIGITS: [&str; 2] = ["1234567890-=\\", "!@#$%^&*()_+|"];

/// The usual layouts, in the order of [`US`]. A space is a key that adds nothing.
const LAYOUTS: [&str; 9] = [
    // Russian, and what Ukrainian and Belarusian have in place of its letters.
    "ёйцукенгшщзхъфывапролджэячсмитьбю",
    "ґ        ў  ї і        є",
    // Greek, Hebrew, Arabic and what Persian has in place of its letters, Korean and Thai.
    "  ςερτυθιοπ  ασδφγηξκλ  ζχψωβνμ",
    "   קראטוןםפ  שדגכעיחלךף זסבהנמצתץ",
    "ذضصثقفغعهخحجدشسيبلاتنمكطئءؤر ىةوزظ",
    "            چ  ی      کگ",
    " ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ  ㅁㄴㅇㄹㅎㅗㅓㅏㅣ  ㅋㅌㅊㅍㅠㅜㅡ",
    " ๆไำพะัีรนยบลฟหกดเ้่าสวงผปแอิืทมใฝ",
    // Georgian.
    " ქწერტყუიოპ  ასდფგჰჯკლ  ზხცვბნმ",
];

/// The punctuation that Greek, Hebrew and Russian have on another key, with what a US keyboard has there.
const MOVED_PUNCTUATION: [(char, char); 4] = [(';', 'q'), ('/', 'q'), ('\'', 'w'), ('.', '/')];

/// Whether a key that types `own` belongs to another alphabet's layout. The keys of a Latin layout,
/// such as Dvorak, stand for themselves.
pub(super) fn is_foreign(own: char, place: Option<char>) -> bool {
    !own.is_ascii() || place.is_some_and(|place| MOVED_PUNCTUATION.contains(&(own, place)))
}

/// Serbian, Bulgarian and the phonetic layouts have the Russian letters in other places.
pub(super) fn has_several_places(letter: char) -> bool {
    ('\u{400}'..='\u{4ff}').contains(&letter)
}

/// What a US keyboard types with the key that types `letter`. A capital stands for Shift.
pub(super) fn us_key_of(letter: char) -> Option<char> {
    let small = letter.to_lowercase().next().filter(|it| !it.is_ascii())?;
    let place = LAYOUTS.iter().find_map(|layout| layout.chars().position(|it| it == small))?;
    US[usize::from(small != letter)].chars().nth(place)
}

/// What a key of a US keyboard types with Shift.
pub(super) fn us_shifted(key: char) -> char {
    let shifted = |[plain, shifted]: [&str; 2]| shifted.chars().nth(plain.find(key)?);
    shifted(US).or_else(|| shifted(DIGITS)).unwrap_or(key)
}
