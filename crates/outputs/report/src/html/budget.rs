//! Keeping a section of a page within its bytes.

pub(super) struct Budget(pub usize);

impl Budget {
    /// Takes `bytes` if there are so many left. Once it has refused, it allows nothing.
    pub fn allows(&mut self, bytes: usize) -> bool {
        let left = self.0.checked_sub(bytes);
        self.0 = left.unwrap_or(0);
        left.is_some()
    }

    /// The same for texts once they are escaped, with `markup` bytes around them.
    pub fn allows_text<'t>(
        &mut self,
        markup: usize,
        texts: impl IntoIterator<Item = &'t str>,
    ) -> bool {
        let escaped =
            |text: &str| text.len() + 5 * text.matches(['<', '>', '&', '"', '\'', '/']).count();
        self.allows(markup + texts.into_iter().map(escaped).sum::<usize>())
    }
}

pub(super) fn clip(text: &str, bytes: usize) -> String {
    let end = text.floor_char_boundary(bytes);
    format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" })
}
