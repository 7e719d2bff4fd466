//! Tells a long name that someone wrote from a random token.

const LONGEST_WORD: usize = 16;
/// A year or a version. A longer number may be an id.
const LONGEST_NUMBER: usize = 4;

/// Whether letters, digits, `-` and `_` read as words, such as `GetCheckoutV2ShippingOptions2024Query`.
pub fn is_made_of_words(run: &[u8]) -> bool {
    let (mut words, mut word_letters, mut vowels, mut numbers, mut others) = (0, 0, 0, 0, 0);
    let is_one_piece = |left: &u8, right: &u8| {
        left.is_ascii_alphabetic() && right.is_ascii_lowercase()
            || left.is_ascii_digit() && right.is_ascii_alphanumeric() && !right.is_ascii_uppercase()
    };
    for piece in run.split(|byte| matches!(byte, b'-' | b'_')).flat_map(|part| part.chunk_by(is_one_piece)) {
        if piece[0].is_ascii_digit() {
            if piece.len() > LONGEST_NUMBER || !piece.iter().all(u8::is_ascii_digit) {
                return false;
            }
            numbers += 1;
        } else if is_word(piece) {
            (words, word_letters) = (words + 1, word_letters + piece.len());
            vowels += piece.iter().filter(|letter| is_vowel(letter)).count();
        } else {
            others += piece.len();
        }
    }
    words >= 3
        && numbers < words
        && word_letters >= 4 * words
        && others * 5 <= word_letters
        && vowels * 10 >= word_letters * 3
}

fn is_word(letters: &[u8]) -> bool {
    let is_rare = |pair: &[u8]| {
        matches!(pair[0], b'q' | b'Q') && pair[1] != b'u'
            || matches!(pair[0], b'j' | b'J' | b'v' | b'V' | b'z' | b'Z') && !is_vowel(&pair[1])
    };
    (3..=LONGEST_WORD).contains(&letters.len())
        && letters.iter().any(is_vowel)
        && letters.split(is_vowel).all(|consonants| consonants.len() <= 3)
        && !letters.windows(2).any(is_rare)
}

fn is_vowel(letter: &u8) -> bool {
    matches!(letter.to_ascii_lowercase(), b'a' | b'e' | b'i' | b'o' | b'u' | b'y')
}
