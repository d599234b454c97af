//! A segment's blocks, and what is left of them after damage.
//!
//! A block is the format's version, then the line count, the byte count and a CRC-32 (each 32 bits,
//! little-endian), then the lines in the postcard format, compressed with LZ4. In version 2 the sum
//! covers the line count and the bytes; in version 1 only the bytes.

use rekindle_terminal::Line;

const VERSION: u8 = 2;
const HEADER: usize = 13;
/// A block of the usual size has fewer lines than this.
const MOST_LINES: u32 = 1 << 16;

pub(super) struct Piece<'a> {
    pub(super) lines: u32,
    /// `None` if the lines are lost.
    pub(super) compressed: Option<&'a [u8]>,
}

struct Header {
    version: u8,
    lines: u32,
    length: usize,
    sum: u32,
}

pub(super) fn encode(lines: u32, contents: &[u8]) -> Vec<u8> {
    let compressed = lz4_flex::compress_prepend_size(contents);
    let header =
        [lines, compressed.len() as u32, checksum(lines, &compressed)].map(u32::to_le_bytes);
    [&[VERSION], header.as_flattened(), &compressed].concat()
}

/// Damage reaches only as far as the next block that is whole.
pub(super) fn pieces(mut bytes: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, length) = match whole(bytes) {
            _ if bytes.is_empty() => return None,
            Some((header, compressed)) => {
                let is_counted = header.version == VERSION;
                let lines =
                    if is_counted { header.lines } else { decode_lines(compressed).len() as u32 };
                (Piece { lines, compressed: Some(compressed) }, HEADER + header.length)
            }
            None => {
                let next = (1..bytes.len()).find(|&at| whole(&bytes[at..]).is_some());
                let length = next.unwrap_or(bytes.len());
                (salvage(&bytes[..length], next.is_some()), length)
            }
        };
        bytes = &bytes[length..];
        Some(piece)
    })
}

/// The contents of a file that is one block.
pub(super) fn contents(bytes: &[u8]) -> Option<Vec<u8>> {
    decompress(whole(bytes)?.1)
}

pub(super) fn decode_lines(compressed: &[u8]) -> Vec<Line> {
    let bytes = decompress(compressed).unwrap_or_default();
    let (mut rest, mut lines) = (bytes.as_slice(), Vec::new());
    while let Ok((line, after)) = postcard::take_from_bytes(rest) {
        lines.push(line);
        rest = after;
    }
    lines
}

fn whole(bytes: &[u8]) -> Option<(Header, &[u8])> {
    let header = header(bytes)?;
    let compressed = bytes[HEADER..].get(..header.length).filter(|it| !it.is_empty())?;
    let sum = match header.version {
        1 => crc32fast::hash(compressed),
        VERSION => checksum(header.lines, compressed),
        _ => return None,
    };
    (sum == header.sum).then_some((header, compressed))
}

/// If only the header is damaged, the lines are recovered. If only the lines are, the header tells
/// how many were lost.
fn salvage(bytes: &[u8], is_followed: bool) -> Piece<'_> {
    // An end that was torn off has cost no line that had a number.
    let uncounted = Piece { lines: is_followed.into(), compressed: None };
    let Some(header) = header(bytes) else { return uncounted };
    let compressed = &bytes[HEADER..];
    let lines = decode_lines(compressed).len() as u32;
    if [checksum(lines, compressed), crc32fast::hash(compressed)].contains(&header.sum) && lines > 0
    {
        Piece { lines, compressed: Some(compressed) }
    } else if header.length == compressed.len() && header.lines < MOST_LINES {
        Piece { lines: header.lines, compressed: None }
    } else {
        uncounted
    }
}

fn header(bytes: &[u8]) -> Option<Header> {
    let (&version, numbers) = bytes.get(..HEADER)?.split_first()?;
    let &[lines, length, sum] = numbers.as_chunks().0 else { return None };
    let [lines, length, sum] = [lines, length, sum].map(u32::from_le_bytes);
    Some(Header { version, lines, length: length as usize, sum })
}

fn checksum(lines: u32, compressed: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    [&lines.to_le_bytes(), compressed].into_iter().for_each(|bytes| hasher.update(bytes));
    hasher.finalize()
}

/// The size that a block claims is allocated at once, and LZ4 packs at most 255 bytes into one.
fn decompress(compressed: &[u8]) -> Option<Vec<u8>> {
    let (size, rest) = lz4_flex::block::uncompressed_size(compressed).ok()?;
    (size / 255 <= rest.len()).then(|| lz4_flex::decompress(rest, size).ok())?
}
