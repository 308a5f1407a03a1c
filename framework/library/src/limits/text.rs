//! Holds MLIR text to the limits, in one scan before the parser sees it.

use super::*;
use rustc_hash::FxHashMap;

/// The error has the offset of the token that goes too far.
pub(crate) fn check_text(text: &[u8]) -> Result<(), (usize, Excess)> {
    let (mut scanner, mut offset) = (Scanner::default(), 0);
    while offset < text.len() {
        offset += scanner.token(&text[offset..]).map_err(|excess| (offset, excess))?;
    }
    Ok(())
}

#[derive(Default)]
struct Scanner<'t> {
    open: Vec<u8>,
    /// In the affine expression that this may be.
    operators: usize,
    aliases: FxHashMap<&'t [u8], Expansion>,
    /// The alias whose definition this is.
    defining: Option<(&'t [u8], Expansion)>,
    /// Whether the last token needs another after it, on whichever line.
    continues: bool,
}

impl<'t> Scanner<'t> {
    /// Takes in the token that `text` starts with, and returns its length.
    fn token(&mut self, text: &'t [u8]) -> Result<usize, Excess> {
        let length = match *text {
            [b' ' | b'\t' | b'\r', ..] => return Ok(1),
            [b'/', b'/', ..] => return Ok(span(text, |byte| byte != b'\n')),
            [b'\n', ..] => {
                if self.open.is_empty() && !self.continues {
                    self.end_definition();
                }
                return Ok(1);
            }
            [b'"', ..] => string_length(text),
            [b'-', b'>', ..] | [b'<' | b'>', b'=', b' ' | b'0'..=b'9', ..] => 2,
            [b'#' | b'!' | b'%' | b'@' | b'^', ref rest @ ..] => {
                let length = 1 + span(rest, |byte| is_in_word(byte) || byte == b'-');
                self.name(&text[..length], &text[length..])?;
                length
            }
            [b'0'..=b'9', ..] => {
                let length = span(text, |byte| byte.is_ascii_hexdigit() || byte == b'.');
                (length <= MAX_DIGITS).ok_or(Excess::Digits)?;
                length
            }
            [first, ..] if is_in_word(first) => {
                let length = span(text, is_in_word);
                self.word(&text[..length], &text[length..])?;
                length
            }
            _ => self.punctuation(text[0]).map(|()| 1)?,
        };
        self.continues = matches!(text[..length], [b'=' | b':'] | [b'-', b'>']);
        Ok(length)
    }

    fn punctuation(&mut self, byte: u8) -> Result<(), Excess> {
        match byte {
            b'+' | b'-' | b'*' => return self.operator(),
            b'(' | b'[' | b'{' | b'<' => {
                self.open.push(byte);
                (self.open.len() <= MAX_NESTING).ok_or(Excess::Brackets)?;
                if let Some((_, defined)) = &mut self.defining {
                    defined.depth = defined.depth.max(self.open.len());
                }
            }
            b'>' if self.open.last() == Some(&b'<') => _ = self.open.pop(),
            b')' | b']' | b'}' => while self.open.pop() == Some(b'<') {},
            _ => {}
        }
        if !matches!(byte, b'(' | b')') {
            self.operators = 0;
        }
        Ok(())
    }

    fn operator(&mut self) -> Result<(), Excess> {
        self.operators += 1;
        (self.operators <= MAX_OPERATORS).ok_or(Excess::Operators)
    }

    /// A name with its sigil.
    fn name(&mut self, name: &'t [u8], rest: &[u8]) -> Result<(), Excess> {
        match *name {
            [b'%', ..] if let [b'#', rest @ ..] = rest => {
                (number(rest) <= MAX_RESULT_NUMBER).ok_or(Excess::ResultNumber)
            }
            [b'#' | b'!', ..]
                if self.open.is_empty() && rest.trim_ascii_start().starts_with(b"=") =>
            {
                self.end_definition();
                self.defining = Some((name, Expansion::default()));
                Ok(())
            }
            [b'#' | b'!', ..] if let Some(&used) = self.aliases.get(name) => {
                match &mut self.defining {
                    Some((_, defined)) => defined.include(used, self.open.len()),
                    None => (self.open.len() + used.depth <= MAX_NESTING).ok_or(Excess::Nesting),
                }
            }
            _ => Ok(()),
        }
    }

    fn end_definition(&mut self) {
        self.aliases.extend(self.defining.take());
    }

    fn word(&mut self, word: &[u8], rest: &[u8]) -> Result<(), Excess> {
        match word {
            b"floordiv" | b"ceildiv" | b"mod" => self.operator(),
            b"tensor" | b"memref" | b"vector" => {
                let inside = rest.trim_ascii_start().strip_prefix(b"<").unwrap_or_default();
                check_shape(extents(inside), word == b"vector")
            }
            // An element type is the end of a word such as `x4xi8`.
            _ => match word.rsplit(|&byte| byte == b'x').next().unwrap_or(word) {
                [b'i', width @ ..] | [b's' | b'u', b'i', width @ ..]
                    if width.iter().all(u8::is_ascii_digit) =>
                {
                    (number(width) <= MAX_INTEGER_BITS).ok_or(Excess::IntegerBits)
                }
                _ => Ok(()),
            },
        }
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

fn span(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !belongs(byte)).unwrap_or(text.len())
}

/// The value of the digits that `text` starts with, saturated.
fn number(text: &[u8]) -> u64 {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit());
    digits.fold(0, |value, digit| value.saturating_mul(10).saturating_add((digit - b'0').into()))
}

/// The dimensions that `text` starts with, as in `4x?x[8]xf32`. A dynamic one is 0.
fn extents(mut text: &[u8]) -> impl Iterator<Item = u64> {
    let is_space = |byte: u8| byte.is_ascii_whitespace() || matches!(byte, b'[' | b']');
    std::iter::from_fn(move || {
        let extent = &text[span(text, is_space)..];
        let after = span(extent, |byte| byte.is_ascii_digit() || byte == b'?' || is_space(byte));
        text = extent[after..].strip_prefix(b"x")?;
        Some(number(extent))
    })
}

fn string_length(text: &[u8]) -> usize {
    let mut length = 1;
    while let Some(rest) = text.get(length..) {
        length += span(rest, |byte| !matches!(byte, b'"' | b'\\' | b'\n'));
        if text.get(length) != Some(&b'\\') {
            break;
        }
        length += 2;
    }
    text.len().min(length + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each input is admitted at the limit, and refused one step past it.
    #[test]
    fn limits_are_exact() {
        let aliases = |count: usize, uses: usize| {
            let define = |n| format!("#a{} =\n [{}]\n", n + 1, format!("#a{n},").repeat(uses));
            "#a0 = 1\n".to_owned() + &(0..count).map(define).collect::<String>()
        };
        type Text<'f> = &'f dyn Fn(usize) -> String;
        let cases: [(Excess, usize, Text); _] = [
            (Excess::Brackets, 500, &|n| "tuple<() -> ".repeat(n - 1) + "("),
            (Excess::Nesting, 500, &|n| aliases(n, 1)),
            (Excess::Parts, 18, &|n| aliases(n, 2)),
            (Excess::Rank, 64, &|n| format!("tensor<{}f32>", "?x".repeat(n))),
            (Excess::Rank, 64, &|n| format!("memref <{}f32>", " 1 x".repeat(n))),
            (Excess::Elements, (1 << 62) - 1, &|n| format!("tensor<0x{n}x2xi8>")),
            (Excess::Lanes, 1 << 19, &|n| format!("vector<[2]x{n}xf32>")),
            (Excess::IntegerBits, 4096, &|n| format!("tensor<2xui{n}>")),
            (Excess::Digits, 2000, &|n| format!("1.{}", "5".repeat(n - 2))),
            (Excess::Operators, 1000, &|n| format!("(d0{})", " mod (2)".repeat(n))),
            (Excess::Operators, 1000, &|n| "-".repeat(n)),
            (Excess::ResultNumber, 1 << 16, &|n| format!("%x#{n}")),
        ];
        for (excess, limit, text) in cases {
            assert_eq!(check_text(text(limit).as_bytes()), Ok(()), "{excess}");
            assert_eq!(check_text(text(limit + 1).as_bytes()).unwrap_err().1, excess);
        }
    }

    #[test]
    fn long_ordinary_text_is_admitted() {
        let line = "%i99999 = (tensor<*xf32>) -> \"[\\\"[\" // [\n loc(#a) dense<[-1, -2]> \
                    affine_set<(d0) : (d0 <= 1, d0 >= 0)>\n";
        let text =
            format!("#b = [{}]\n#a = [#b]\nmodule {{{}}}", "#a,".repeat(999), line.repeat(2000));
        assert_eq!(check_text(text.as_bytes()), Ok(()));
        (0..100).for_each(|end| assert_eq!(check_text(&line.as_bytes()[..end]), Ok(())));
    }
}
