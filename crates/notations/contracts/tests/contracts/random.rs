//! Small random models that use the whole language.

use fastrand::Rng;

pub struct Writer {
    rng: Rng,
    data: bool,
    /// The names in scope: entities of type `T`, and numbers.
    entities: Vec<String>,
    numbers: Vec<String>,
}

/// What every parameter may be. `NUMBERS` is for `n`, and `ENTITIES` for the others.
pub const NUMBERS: [i64; 3] = [0, 1, 2];
pub const ENTITIES: [&str; 2] = ["a", "b"];

impl Writer {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), data: seed % 2 == 1, entities: vec![], numbers: vec![] }
    }

    pub fn model(&mut self) -> String {
        let mut text = "{ a, b : T }\n".to_owned();
        if self.data {
            text += "var k : -1..3 = 0\nvar f(T) : 0..1\nvar s : {lo, mid, hi}\nvar o : T\n";
        }
        text += &format!("{{ {} {} }}\n", self.fact(), self.fact());
        for index in 0..self.rng.usize(2..6) {
            self.entities =
                ["x", "y"][..self.rng.usize(..3)].iter().map(|&name| name.into()).collect();
            self.numbers =
                (self.data && self.rng.bool()).then(|| "n".to_owned()).into_iter().collect();
            let entities = self.entities.iter().map(|name| format!("{name} : T"));
            let parameters: Vec<String> =
                entities.chain(self.numbers.iter().map(|_| "n : 0..2".into())).collect();
            let post: Vec<String> = (0..self.rng.usize(1..3)).map(|_| self.effect(2)).collect();
            text += &format!(
                "UC U{index}({})\npre {}\npost {}\n",
                parameters.join("; "),
                self.condition(2),
                post.join(" and ")
            );
        }
        (self.entities, self.numbers) = Default::default();
        // Every predicate occurs, so that goals may name it.
        text + "UC Idle() pre p(a) and q(a, a) and r() and not r()\n"
    }

    pub fn condition(&mut self, depth: u32) -> String {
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
            None if self.data && self.rng.u8(..3) == 0 => "o".to_owned(),
            None => self.pick(&ENTITIES).to_owned(),
        }
    }

    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words[self.rng.usize(..words.len())]
    }
}
