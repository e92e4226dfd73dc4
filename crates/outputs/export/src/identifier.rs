//! Identifiers that are valid and distinct in every target at once.

use std::collections::HashSet;

use heck::{ToLowerCamelCase, ToSnakeCase};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

/// The keywords of Python, Rust, Java, JavaScript and C, and the names that the templates use.
const TAKEN: &str = "abstract and arguments as asm assert async auto await become bool boolean box break \
    byte case catch char class const constructor continue crate debugger def default del delete do \
    double dyn elif else enum errno eval except export extends extern false final finally float fn for \
    from function gen global goto if impl implements import in inline instanceof int interface is \
    lambda let linux long loop macro match mod move mut native new nonlocal not null or override \
    package pass priv private protected pub public raise ref register restrict return self short \
    signed sizeof static stderr stdin stdout strictfp struct super switch synchronized this throw throws \
    trait transient true try type typedef typeof union unix unsafe unsigned unsized use var virtual void \
    volatile where while with yield clone close equals finalize get_class hash_code main notify \
    notify_all observe reset step then to_string wait";
const FUNCTIONS: &str = "any_order at_least duration entity json list marked moment new_id values";
const LONGEST: usize = 80;

#[derive(Clone, Serialize)]
pub(crate) struct Identifier {
    /// `snake_case`.
    pub id: String,
    pub camel: String,
}

/// Hands out the identifiers of one scope.
pub(crate) struct Scope(HashSet<String>);

impl Scope {
    pub fn new() -> Self {
        Self(TAKEN.split(' ').map(key).collect())
    }

    /// For tests, which stand beside the templates' functions.
    pub fn of_tests() -> Self {
        let mut scope = Self::new();
        scope.0.extend(FUNCTIONS.split(' ').map(key));
        scope
    }

    /// `kind`, such as `action`, goes before a name that cannot stand alone.
    pub fn name(&mut self, text: &str, kind: &str) -> Identifier {
        // Python reads identifiers in this form, so two that differ only before it would clash.
        let snake = text.nfkc().collect::<String>().to_snake_case();
        let valid = snake.chars().filter(|&c| unicode_ident::is_xid_continue(c));
        let mut base: String = valid.take(LONGEST).collect();
        if !base.starts_with(unicode_ident::is_xid_start) {
            base = format!("{kind}_{base}").trim_end_matches('_').to_owned();
        } else if TAKEN.split(' ').any(|word| key(word) == key(&base)) {
            base = format!("{base}_{kind}");
        }
        let mut id = base.clone();
        let mut number = 1;
        while !self.0.insert(key(&id)) {
            number = if number < 9 { number + 1 } else { number.max(self.0.len()) + 1 };
            id = format!("{base}_{number}");
        }
        Identifier { camel: id.to_lower_camel_case(), id }
    }
}

/// Camel case drops underscores, so they must not be all that tells two identifiers apart.
fn key(id: &str) -> String {
    id.replace('_', "")
}

#[test]
fn names_become_distinct_and_never_keywords() {
    let mut scope = Scope::new();
    let ids = ["Return", "AddBook", "add book", "add_book2", "2 go", "!", "Вернуть", "toString"];
    assert_eq!(
        ids.map(|name| scope.name(name, "action").id),
        [
            "return_action",
            "add_book",
            "add_book_2",
            "add_book2_2",
            "action_2_go",
            "action",
            "вернуть",
            "to_string_action"
        ]
    );
}
