//! Lets the random tests show that they reach each cache, shortcut and fallback.

#[cfg(test)]
thread_local! {
    pub static COUNTS: std::cell::RefCell<std::collections::BTreeMap<&'static str, u64>> =
        Default::default();
}

/// Counts a visit to a part of the code. Outside tests it does nothing.
#[inline]
pub fn reached(_part: &'static str) {
    #[cfg(test)]
    COUNTS.with_borrow_mut(|counts| *counts.entry(_part).or_default() += 1);
}
