//! Small random models that use the whole language.

use fastrand::Rng;
use serde_json::{Value, json};

pub struct Writer {
    rng: Rng,
    data: bool,
    /// Whether it has decimals, text, null, lists, bounds, definitions and the system's choices.
    service: bool,
    /// The parameters in scope, of those that only a service has.
    extras: Vec<&'static str>,
    /// Whether variables may have primes here.
    in_result: bool,
    /// The names in scope: entities of type `T`, and numbers.
    entities: Vec<String>,
    numbers: Vec<String>,
}

/// What a parameter may be.
pub fn values_of(parameter: &str) -> Value {
    match parameter {
        "n" => json!([0, 1, 2]),
        "m" => json!([0.1, 0.2]),
        "u" => json!([null, "a", "b"]),
        "z" => json!([null, 1, 2]),
        "w" => json!(["", "x, \"y\""]),
        _ => json!(ENTITIES),
    }
}

const ENTITIES: [&str; 2] = ["a", "b"];
const EXTRAS: [(&str, &str); 4] = [("m", "0.1..0.2"), ("u", "T?"), ("z", "1..2?"), ("w", "W")];
const WORDS: [&str; 2] = [r#""""#, r#""x, \"y\"""#];

/// Some of these can meet a fault: `head`, where the list is empty.
const SERVICE: &str = r#"type W = { "", "x, \"y\"" }
var d : -0.1..0.3
var t : 0..2?
var l(T) : W?
var e : T?
var xs : list of T max 2
var ns : list of 0..2 max 2
def head = xs[0]
def or0(v : 0..2?) = if v = null then 0 else v
def all(v0 : T) = forall(x : T) { q(x, v0) or x = v0 }
def push(v : T) = xs := take([v] + xs, 2)
"#;

impl Writer {
    pub fn new(seed: u64) -> Self {
        let (extras, entities, numbers) = Default::default();
        let (data, service) = (seed % 4 >= 1, seed % 4 >= 2);
        Self {
            rng: Rng::with_seed(seed),
            data,
            service,
            extras,
            in_result: false,
            entities,
            numbers,
        }
    }

    pub fn is_service(&self) -> bool {
        self.service
    }

    pub fn model(&mut self) -> String {
        let mut text = "{ a, b : T }\n".to_owned();
        if self.data {
            text += "var k : -1..3 = 0\nvar f(T) : 0..1\nvar s : {lo, mid, hi}\nvar o : T\n";
        }
        let mut plain = Self { data: self.data, ..Self::new(self.rng.u64(..) / 4 * 4) };
        text += &format!("{{ {} {} }}\n", plain.fact(), plain.fact());
        if self.service {
            text += SERVICE;
        }
        // Every predicate occurs first, so that results and goals may name it.
        text += "UC Idle() pre p(a) and q(a, a) and r() and not r()\n";
        for index in 0..self.rng.usize(2..if self.service { 4 } else { 6 }) {
            text += &format!("UC U{index}{}", self.use_case());
        }
        (self.entities, self.numbers, self.extras) = Default::default();
        text
    }

    fn use_case(&mut self) -> String {
        self.entities = ["x", "y"][..self.rng.usize(..3)].iter().map(|&name| name.into()).collect();
        let extra = self.rng.choice(EXTRAS).filter(|_| self.service && self.rng.bool());
        self.extras = extra.iter().map(|extra| extra.0).collect();
        let has_number = self.data && extra.is_none() && self.rng.bool();
        self.numbers = has_number.then(|| "n".to_owned()).into_iter().collect();
        let mut parameters: Vec<String> =
            self.entities.iter().map(|name| format!("{name} : T")).collect();
        parameters.extend(has_number.then(|| "n : 0..2".to_owned()));
        parameters.extend(extra.map(|(name, kind)| format!("{name} : {kind}")));
        let post: Vec<String> = (0..self.rng.usize(1..3)).map(|_| self.effect(2)).collect();
        if !self.service {
            return format!(
                "({})\npre {}\npost {}\n",
                parameters.join("; "),
                self.condition(2),
                post.join(" and ")
            );
        }

        let mut clauses = format!("let c = {}\npost {}\n", self.condition(0), post.join(" and "));
        self.in_result = true;
        clauses += &match self.rng.u8(..5) {
            0 => {
                format!("returns {{ n: {}, xs: {}, c: c' }}\n", self.number(1), self.entity_list())
            }
            1 => format!("returns if {} then \"ok\" else {}\n", self.condition(1), self.optional()),
            2 => format!("returns {} of t\n", self.quantified("set", |this| this.condition(0))),
            _ => String::new(),
        };
        self.in_result = false;
        match self.rng.u8(..8) {
            0 | 1 => clauses += &format!("assume c or {}\n", self.condition(0)),
            2 if !self.entities.is_empty() => parameters[0].insert_str(0, "out "),
            3 if !self.entities.is_empty() => {
                parameters[0].insert_str(0, "new ");
                clauses += "assume not p(x)\n";
                self.entities.remove(0);
            }
            _ => {}
        }
        for name in &["No", "404", "\"not so\""][..self.rng.usize(..3)] {
            clauses += &format!("pre {} else {name}\n", self.condition(1));
        }
        format!("({})\n{clauses}", parameters.join("; "))
    }

    fn service_condition(&mut self) -> String {
        let (sign, equal) =
            (self.pick(&["=", "/=", "<", "<=", ">", ">="]), self.pick(&["=", "/="]));
        match self.rng.u8(..14) {
            0 | 1 => format!("{} {sign} {}", self.decimal(1), self.decimal(0)),
            2 => format!("{} {equal} {}", self.optional(), self.optional()),
            3 => format!("(t /= null and t {sign} {})", self.number(0)),
            4 => "(e = null or p(e))".to_owned(),
            5 => format!("{} {equal} {}", self.optional_entity(), self.optional_entity()),
            6 => format!("{} in {}", self.optional_entity(), self.entity_list()),
            7 => format!("{} not in {}", self.optional(), self.number_list(1)),
            8 => format!("{} {equal} {}", self.number_list(1), self.number_list(0)),
            9 => format!("l({}) {equal} {}", self.entity(), self.word()),
            10 => format!("{} in {{1, k}}", self.number(0)),
            11 => format!("(let v = {} in all(v))", self.entity()),
            12 => "(xs /= [] implies p(head))".to_owned(),
            _ => format!("(size(ns) > n0 and ns[n0] {sign} 1)")
                .replace("n0", self.pick(&["0", "1", "f(a)", "k"])),
        }
    }

    fn service_effect(&mut self, depth: u32) -> String {
        // Now and then a value is not cut to fit.
        let is_cut = self.rng.u8(..8) > 0;
        match self.rng.u8(..if depth == 0 { 8 } else { 10 }) {
            0 if is_cut => format!("d := max(-0.1, min(0.3, {}))", self.decimal(1)),
            0 => format!("d := {}", self.decimal(1)),
            1 => format!("t := {}", self.optional()),
            2 => format!("l({}) := {}", self.entity(), self.word()),
            3 => format!("e := {}", self.optional_entity()),
            4 => format!("push({})", self.entity()),
            5 => format!("xs := {}", self.entity_list()),
            6 | 7 if is_cut => format!("ns := take({}, 2)", self.number_list(2)),
            6 | 7 => format!("ns := {}", self.number_list(2)),
            8 => format!("if {} then {{ {} }}", self.condition(0), self.effect(0)),
            _ => format!(
                "(if {} then {} else {})",
                self.condition(0),
                self.effect(0),
                self.effect(0)
            ),
        }
    }

    fn decimal(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 4 } else { 9 }) {
            0 | 1 => self.variable("d"),
            2 => self.extra("m", "0.1"),
            3 => self.pick(&["0", "0.2", "-0.1"]).to_owned(),
            4 | 5 => format!("{} {} {}", self.decimal(0), self.pick(&["+", "-"]), self.decimal(0)),
            6 => format!("{} * {}", self.decimal(0), self.number(0)),
            7 => format!("round({} * 1.5, 1)", self.decimal(0)),
            _ => format!("{} / {}", self.decimal(0), self.pick(&["2", "0.7"])),
        }
    }

    fn optional(&mut self) -> String {
        match self.rng.u8(..7) {
            0 | 1 => self.variable("t"),
            2 => "null".to_owned(),
            3 => format!("(if {} then null else f({}))", self.fact(), self.entity()),
            _ => self.extra("z", "2"),
        }
    }

    fn optional_entity(&mut self) -> String {
        match self.rng.u8(..5) {
            0 => self.variable("e"),
            1 | 2 => self.extra("u", "null"),
            _ => self.entity(),
        }
    }

    fn word(&mut self) -> String {
        let word = self.pick(&[WORDS[0], WORDS[1], "null", "l(a)"]);
        self.extra("w", word)
    }

    fn entity_list(&mut self) -> String {
        match self.rng.u8(..5) {
            0 => format!("without(xs, {})", self.optional_entity()),
            1 => format!("drop(xs + [{}], 1)", self.entity()),
            2 => format!("[{}]", self.entity()),
            _ => self.variable("xs"),
        }
    }

    fn number_list(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 4 } else { 10 }) {
            0 | 1 => self.variable("ns"),
            2 => format!("[or0({})]", self.optional()),
            3 => self.pick(&["[]", "[1, 0]"]).to_owned(),
            4 | 5 => format!("{} + {}", self.number_list(depth - 1), self.number_list(0)),
            6 => format!("without({}, {})", self.number_list(depth - 1), self.optional()),
            7 => format!("(if {} then {} else ns)", self.fact(), self.number_list(depth - 1)),
            _ => format!(
                "{}({}, {})",
                self.pick(&["take", "drop"]),
                self.number_list(depth - 1),
                self.number(0)
            ),
        }
    }

    fn variable(&mut self, name: &str) -> String {
        format!("{name}{}", if self.in_result && self.rng.bool() { "'" } else { "" })
    }

    /// The parameter, if the use case has it.
    fn extra(&self, parameter: &'static str, otherwise: &'static str) -> String {
        if self.extras.contains(&parameter) { parameter } else { otherwise }.to_owned()
    }

    pub fn condition(&mut self, depth: u32) -> String {
        if self.service && self.rng.u8(..if depth == 0 { 4 } else { 8 }) < 3 {
            return self.service_condition();
        }
        match self.rng.u8(..if depth == 0 { 4 } else { 11 }) {
            0 | 1 if self.data && self.rng.bool() => {
                let sign = self.pick(&["=", "/=", "<", "<=", ">", ">="]);
                format!("{} {sign} {}", self.number(1), self.number(0))
            }
            2 if self.data && self.rng.bool() => format!("s = {}", self.pick(&["lo", "mid", "hi"])),
            0 | 1 => self.fact(),
            2 | 3 if self.rng.u8(..6) == 0 => format!("{} /= {}", self.entity(), self.entity()),
            2 | 3 => format!("not {}", self.fact()),
            4..=6 => format!("{} and {}", self.condition(depth - 1), self.condition(depth - 1)),
            7 => format!("({} or {})", self.condition(depth - 1), self.condition(depth - 1)),
            8 => format!("{{ {} }} implies {{ {} }}", self.condition(depth - 1), self.condition(0)),
            _ => {
                let word = self.pick(&["forall", "exists", "not exists"]);
                self.quantified(word, |this| this.condition(depth - 1))
            }
        }
    }

    fn effect(&mut self, depth: u32) -> String {
        if self.service && self.rng.u8(..4) > 0 {
            return self.service_effect(depth);
        }
        match self.rng.u8(..if depth == 0 { 6 } else { 9 }) {
            0..=2 if self.data => match self.rng.u8(..6) {
                0 => format!("f({}) := min(1, abs({}))", self.entity(), self.number(0)),
                1 => format!("s := {}", self.pick(&["lo", "mid", "hi"])),
                2 => format!("o := {}", self.entity()),
                3 if self.rng.u8(..4) == 0 => format!("k := {}", self.number(1)),
                _ => format!("k := max(-1, min(3, {}))", self.number(1)),
            },
            0..=3 => self.fact(),
            4 | 5 => format!("not {}", self.fact()),
            6 | 7 => {
                format!("{{ {} }} implies {{ {} }}", self.condition(0), self.effect(depth - 1))
            }
            _ => self.quantified("forall", |this| this.effect(depth - 1)),
        }
    }

    fn number(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 5 } else { 12 }) {
            0 if self.service => {
                self.pick(&["size(xs)", "size(ns)", "or0(t)", "k", "k", "k", "t"]).to_owned()
            }
            0 | 1 => "k".to_owned(),
            2 => format!("f({})", self.entity()),
            3 if !self.numbers.is_empty() => "n".to_owned(),
            3 | 4 => self.rng.i8(0..4).to_string(),
            5..=8 => format!(
                "{} {} {}",
                self.number(0),
                self.pick(&["+", "+", "-", "*"]),
                self.number(0)
            ),
            9 => format!("{} {} 2", self.number(0), self.pick(&["/", "mod"])),
            10 => format!("(if {} then {} else {})", self.fact(), self.number(0), self.number(0)),
            _ => self.quantified("count", Self::fact),
        }
    }

    fn quantified(&mut self, word: &str, body: impl FnOnce(&mut Self) -> String) -> String {
        let name = format!("v{}", self.entities.len());
        self.entities.push(name.clone());
        let text = format!("{word}({name} : T) {{ {} }}", body(self));
        self.entities.pop();
        text
    }

    fn fact(&mut self) -> String {
        match self.rng.u8(..5) {
            0 => "r()".to_owned(),
            1 | 2 => format!("p({})", self.entity()),
            _ => format!("q({}, {})", self.entity(), self.entity()),
        }
    }

    fn entity(&mut self) -> String {
        match self.rng.choice(self.entities.clone()).filter(|_| self.rng.u8(..8) > 0) {
            Some(name) => name,
            None if self.service && self.rng.u8(..12) == 0 => self.pick(&["e", "head"]).to_owned(),
            None if self.data && self.rng.u8(..3) == 0 => "o".to_owned(),
            None => self.pick(&ENTITIES).to_owned(),
        }
    }

    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words[self.rng.usize(..words.len())]
    }
}
