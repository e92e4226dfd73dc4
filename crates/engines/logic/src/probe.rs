//! Lets the random tests show that they reach each cache, shortcut and fallback.

/// Counts a visit to a part of the code. Outside tests it does nothing.
#[inline]
pub fn reached(_part: &'static str) {
    #[cfg(test)]
    specwalk_fuzz::reached(_part);
}
